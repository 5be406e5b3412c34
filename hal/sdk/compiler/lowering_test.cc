#include "hal/sdk/compiler/lowering.h"

#include <algorithm>

#include "gtest/gtest.h"
#include "hal/ops/examples/example_graph.h"

namespace nnsl::ir {
namespace {

TEST(LoweringTest, DoesNotLeaveAStateUnwrittenAfterNoSteps) {
  const auto& all = examples::AllExamples();
  examples::Example rnn = *std::ranges::find(all, ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN,
                                             &examples::Example::code);
  ASSERT_EQ(rnn.outputs.size(), 2);
  const auto lower = [&] {
    return Lower(examples::ExampleGraph(rnn).graph(), {.recurrent = true}).status();
  };
  ASSERT_EQ(lower(), absl::OkStatus());

  for (examples::Value* sequence : {&rnn.inputs.front(), &rnn.outputs.front()}) {
    sequence->shape[1] = 0;
    sequence->elements.clear();
  }
  EXPECT_TRUE(lower().message().ends_with("input 0 is empty, and the output is not")) << lower();
}

}  // namespace
}  // namespace nnsl::ir
