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

// Only preparing finds that a needed input is omitted, so a check must survive that.
TEST(LoweringTest, ChecksOperationsWithAnyInputOmitted) {
  constexpr Capabilities kAll = {
      .recurrent = true, .hybrid = true, .int64 = true, .irregular = true};
  constexpr size_t kScoreThreshold = 3;
  for (const examples::Example& whole : examples::AllExamples()) {
    for (size_t position = 0; position < whole.inputs.size(); ++position) {
      examples::Example example = whole;
      example.inputs[position].omitted = true;
      const examples::ExampleGraph graph(example);
      const absl::Status verdict = CheckLowering(graph.graph().operation(0), kAll);
      EXPECT_EQ(verdict.ok(), verdict.message().empty()) << example;
      if (example.code == ANEURALNETWORKS_BOX_WITH_NMS_LIMIT && position == kScoreThreshold) {
        EXPECT_FALSE(verdict.ok());
      }
    }
  }
}

}  // namespace
}  // namespace nnsl::ir
