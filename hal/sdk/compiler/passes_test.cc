// What the passes do and leave undone. That they keep results right is tested through the plugins.
#include "hal/sdk/compiler/passes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hal/sdk/compiler/walk.h"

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

// The input's element that each of a Copy's comes from.
std::vector<int64_t> Follow(const Copy& copy, const std::vector<int64_t>& input) {
  std::vector<int64_t> output;
  WalkRuns(copy, 0, copy.extents.count(), [&](int64_t, int64_t source, int64_t length) {
    for (int64_t i = 0; i < length; ++i)
      output.push_back(input.at(source + i * copy.strides[copy.extents.rank - 1]));
  });
  return output;
}

// It sees `count` elements in some shape, cuts and reverses some axes, and shuffles them all.
Copy AnyCopy(int64_t count, std::mt19937& random) {
  std::vector<std::pair<int32_t, int64_t>> axes;
  int64_t offset = 0;
  for (int64_t dense = 1; dense < count;) {
    auto extent = static_cast<int32_t>(axes.size() == 3 ? count / dense : 2 + random() % 5);
    while (count / dense % extent != 0) extent = extent % static_cast<int32_t>(count / dense) + 1;
    const int32_t step = random() % 6 == 0 ? 2 : 1;
    const int32_t start = random() % 6 == 0 ? extent / 2 : 0;
    const bool reverses = random() % 6 == 0;
    offset += dense * (reverses ? extent - 1 - start : start);
    axes.emplace_back((extent - start - 1) / step + 1, dense * (reverses ? -step : step));
    dense *= extent;
  }
  std::ranges::shuffle(axes, random);
  std::vector<int32_t> extents;
  std::vector<int64_t> strides;
  for (const auto& [extent, stride] : axes) {
    extents.push_back(extent);
    strides.push_back(stride);
  }
  return MakeCopy(extents, strides, offset);
}

TEST_F(PassesTest, JoinedCopiesMoveTheSameElements) {
  std::mt19937 random(1);
  std::vector<int64_t> input(144);
  std::iota(input.begin(), input.end(), 0);
  int joined = 0;
  for (int round = 0; round < 3000; ++round) {
    graph_ = {};
    const Copy first = AnyCopy(std::ssize(input), random);
    const Copy second = AnyCopy(first.extents.count(), random);
    const TensorId between =
        Emit({.kind = first, .inputs = {Input({.shape = {144}})}}, {.shape = first.extents});
    if (Compile({Emit({.kind = second, .inputs = {between}}, {.shape = second.extents})}).size() >
        1)
      continue;
    ++joined;
    ASSERT_EQ(Follow(*graph_.nodes[0].as<Copy>(), input), Follow(second, Follow(first, input)));
  }
  EXPECT_GT(joined, 300);
}

TEST_F(PassesTest, AnInputThatIsReshapedIntoAnOutputIsCopied) {
  const TensorId flat =
      Emit({.kind = Reshape{}, .inputs = {Input({.shape = {2, 3}})}}, {.shape = {6}});
  EXPECT_THAT(Compile({Emit({.kind = Reshape{}, .inputs = {flat}}, {.shape = {3, 2}})}),
              ElementsAre("copy"));
}

}  // namespace
}  // namespace nnsl::ir
