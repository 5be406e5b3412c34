// What the passes do and leave undone. That they keep results right is tested through the plugins.
#include "hal/sdk/compiler/passes.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace nnsl::ir {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

class PassesTest : public ::testing::Test {
 protected:
  TensorId Input(const Tensor& tensor) { return graph_.inputs.emplace_back(graph_.Add(tensor)); }

  TensorId Emit(Node node, const Tensor& output) {
    node.outputs.push_back(graph_.Add(output));
    node.operations.push_back(graph_.nodes.size());
    return graph_.nodes.emplace_back(std::move(node)).output();
  }

  TensorId Apply(Opcode opcode, const std::vector<TensorId>& inputs) {
    Node node = {.inputs = inputs};
    for (int i = 0; i < std::ssize(inputs); ++i) node.expression.Load(i);
    node.expression.Emit({.opcode = opcode, .b = static_cast<int>(inputs.size()) - 1});
    Tensor like = graph_.tensors[inputs[0]];
    like.data = nullptr;
    return Emit(std::move(node), like);
  }

  std::vector<std::string_view> Compile(std::vector<TensorId> outputs) {
    graph_.outputs = std::move(outputs);
    Simplify(graph_);
    Fuse(graph_, [](const Graph&, const Node& node) { return node.is<Pool>(); });
    std::vector<std::string_view> names;
    names.reserve(graph_.nodes.size());
    for (const Node& node : graph_.nodes) names.push_back(node.name());
    return names;
  }

  Graph graph_;
};

TEST_F(PassesTest, EveryHalfIsFoldedExactly) {
  std::vector<uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  Node widen = {.inputs = {graph_.AddConstant(Type::kFloat16, {1 << 16}, halves)}};
  widen.expression.Load(0);
  const TensorId floats = Emit(widen, {.shape = {1 << 16}});
  EXPECT_THAT(Compile({Apply(Opcode::kAdd, {Input({.shape = {1 << 16}}), floats})}),
              ElementsAre("elementwise"));
  for (const uint16_t bits : halves) {
    const auto want = static_cast<float>(std::bit_cast<Half>(bits));
    const float got = graph_.tensors[floats].as<float>()[bits];
    ASSERT_TRUE(got == want || (std::isnan(got) && std::isnan(want))) << bits;
  }
}

TEST_F(PassesTest, AFusedNodeStandsForAllItsOperations) {
  const Tensor image = {.shape = {1, 2, 2, 3}};
  const TensorId pooled = Emit({.kind = Pool{}, .inputs = {Input(image)}}, image);
  EXPECT_THAT(Compile({Apply(Opcode::kExp, {Apply(Opcode::kAbs, {pooled})})}), ElementsAre("pool"));
  EXPECT_THAT(graph_.nodes[0].operations, UnorderedElementsAre(0, 1, 2));
}

TEST_F(PassesTest, AnOutputIsNotFusedAway) {
  const TensorId first = Apply(Opcode::kAbs, {Input({.shape = {4}})});
  EXPECT_THAT(Compile({first, Apply(Opcode::kExp, {first})}),
              ElementsAre("elementwise", "elementwise"));
}

TEST_F(PassesTest, AFusedByteTensorStillRoundsAndSaturates) {
  const TensorId x = Input({.type = Type::kUint8, .shape = {4}, .scale = 0.5, .zero_point = 250});
  EXPECT_THAT(Compile({Apply(Opcode::kNegate, {Apply(Opcode::kExp, {x})})}),
              ElementsAre("elementwise"));
  EXPECT_EQ(Evaluate(graph_.nodes[0].expression, 0.5), -1.5);
  EXPECT_EQ(Evaluate(graph_.nodes[0].expression, 2), -2.5);
}

TEST_F(PassesTest, ALongChainIsCutAtTheLimit) {
  TensorId last = Input({.shape = {4}});
  for (int i = 0; i < 10 * (kMaxInstructions - 1); ++i) last = Apply(Opcode::kSin, {last});
  EXPECT_EQ(Compile({last}).size(), 10);
}

TEST_F(PassesTest, ZerosAreNotFoldedIntoAMaximumThatTheyCouldWin) {
  const TensorId padded =
      Emit({.kind = Pad{.before = {0, 1, 1, 0}}, .inputs = {Input({.shape = {1, 2, 2, 1}})}},
           {.shape = {1, 3, 3, 1}});
  const Pool maximum = {Pool::kMaximum, {{.size = 2}, {.size = 2}}};
  EXPECT_THAT(Compile({Emit({.kind = maximum, .inputs = {padded}}, {.shape = {1, 2, 2, 1}})}),
              ElementsAre("pad", "pool"));
}

TEST_F(PassesTest, AnInputThatIsReshapedIntoAnOutputIsCopied) {
  const TensorId flat =
      Emit({.kind = Reshape{}, .inputs = {Input({.shape = {2, 3}})}}, {.shape = {6}});
  EXPECT_THAT(Compile({Emit({.kind = Reshape{}, .inputs = {flat}}, {.shape = {3, 2}})}),
              ElementsAre("copy"));
}

}  // namespace
}  // namespace nnsl::ir
