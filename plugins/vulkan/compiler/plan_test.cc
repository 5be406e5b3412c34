// What is planned for hardware that the machine need not have.
#include "plugins/vulkan/compiler/plan.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

namespace nnsl::vulkan {
namespace {

using shader::Variant;

// The shapes are those of recent discrete GPUs.
Capabilities DeviceWithMatrices() {
  return {.max_threads = 256,
          .shared_bytes = 49152,
          .cores = 128,
          .work_per_submission = uint64_t{1} << 35,
          .packed_dot_product = true,
          .half_matrix = MatrixShape{16, 16, 16},
          .int8_matrix = MatrixShape{16, 16, 32},
          .subgroup_size = 32,
          .max_subgroups = 8};
}

// Plans [rows, side] times [side, side].
Plan PlanProduct(Type type, int32_t rows, int32_t side, const Capabilities& device,
                 bool relaxed = false) {
  ir::Graph graph;
  graph.inputs = {graph.Add({.type = type, .shape = {rows, side}}),
                  graph.Add({.type = type, .shape = {side, side}})};
  graph.outputs = {graph.Add({.type = type, .shape = {rows, side}})};
  graph.nodes.push_back({.kind = ir::MatMul{}, .inputs = graph.inputs, .outputs = graph.outputs});
  ir::ConstantPool constants(device.alignment);
  return MakePlan(graph, relaxed, device, constants).value();
}

// Plans a Dense node of `depth` to 64 channels on a square image, a 3x3 Depthwise and another
// Dense.
Plan PlanBottleneck(int32_t side, int32_t depth, const Capabilities& device, bool relaxed = false) {
  ir::Graph graph;
  const auto weights = [&](const Shape& shape) {
    return graph.AddConstant(Type::kFloat32, shape, std::vector<float>(shape.count()));
  };
  ir::TensorId last = graph.Add({.shape = {1, side, side, depth}});
  graph.inputs = {last};
  const auto add = [&](auto kind, const Shape& filter) {
    const std::vector inputs = {last, weights(filter), weights({64})};
    last = graph.Add({.shape = {1, side, side, 64}});
    graph.nodes.push_back({.kind = kind, .inputs = inputs, .outputs = {last}});
  };
  const ir::WindowAxis axis = {.size = 3, .padding = 1};
  add(ir::Dense{}, {64, depth});
  add(ir::Depthwise{{axis, axis}}, {1, 3, 3, 64});
  add(ir::Dense{}, {64, 64});
  graph.outputs = {last};
  ir::ConstantPool constants(device.alignment);
  return MakePlan(graph, relaxed, device, constants).value();
}

TEST(PlanTest, TakesANodeWithNoInputs) {
  ir::Graph graph;
  graph.outputs = {graph.Add({.shape = {5}})};
  graph.nodes.push_back({.outputs = graph.outputs});
  graph.nodes[0].expression.Emit({.opcode = ir::Opcode::kConstant});
  const Capabilities device = DeviceWithMatrices();
  ir::ConstantPool constants(device.alignment);
  EXPECT_EQ(MakePlan(graph, false, device, constants).status(), absl::OkStatus());
}

TEST(PlanTest, KeepsTheInputOfADepthwiseOutOfMemory) {
  const Plan plan = PlanBottleneck(28, 16, DeviceWithMatrices());
  EXPECT_EQ(plan.submissions.at(0).size(), 2);
  EXPECT_EQ(plan.arena_bytes, 28 * 28 * 64 * sizeof(float));
}

TEST(PlanTest, DoesNotRepeatMuchOfADeepProductToSaveADispatch) {
  Capabilities device = DeviceWithMatrices();
  device.cores = 2;
  EXPECT_EQ(PlanBottleneck(48, 8192, device).submissions.at(0).size(), 3);
}

TEST(PlanTest, StoresAFactorAsItWouldBeRounded) {
  const Plan plan = PlanBottleneck(28, 16, DeviceWithMatrices(), /*relaxed=*/true);
  EXPECT_EQ(plan.arena_bytes, 28 * 28 * 64 * sizeof(Half));
}

TEST(PlanTest, UsesTheBestArithmeticThatTheModelAndTheDeviceAllow) {
  Capabilities device = DeviceWithMatrices();
  const auto variant = [&](Type type, int32_t rows, bool relaxed = false) {
    return PlanProduct(type, rows, 64, device, relaxed).kernels.at(0).variant;
  };
  EXPECT_EQ(variant(Type::kFloat32, 64), Variant::kProductFloat);
  EXPECT_EQ(variant(Type::kFloat32, 64, /*relaxed=*/true), Variant::kProductHalfMatrix);
  EXPECT_EQ(variant(Type::kFloat16, 64), Variant::kProductHalfMatrix);
  EXPECT_EQ(variant(Type::kUint8, 64), Variant::kProductInt8Matrix);
  EXPECT_EQ(variant(Type::kInt8, 1), Variant::kProductInt8Dot);  // One row fills no matrix.

  device = {.work_per_submission = device.work_per_submission};
  EXPECT_EQ(variant(Type::kFloat16, 64), Variant::kProductFloat);
  EXPECT_EQ(variant(Type::kInt8, 64), Variant::kProductInt8);
}

TEST(PlanTest, SplitsOneLongProductAmongSubmissions) {
  const Capabilities device = DeviceWithMatrices();
  EXPECT_EQ(PlanProduct(Type::kFloat32, 1024, 4096, device).submissions.size(), 1);

  const Plan plan = PlanProduct(Type::kFloat32, 8192, 4096, device);  // 2^37 multiply-adds.
  EXPECT_EQ(plan.submissions.size(), 4);
  uint32_t groups = 0;
  for (const std::vector<Dispatch>& submission : plan.submissions) {
    for (const Dispatch& dispatch : submission) {
      EXPECT_EQ(dispatch.first_group, groups);
      groups += dispatch.groups;
    }
  }
  const auto tile = [&](auto constant) { return plan.kernels.at(0).constants.at(constant.id); };
  EXPECT_EQ(groups * tile(shader::kTileRows) * tile(shader::kTileColumns), 8192 * 4096);
}

}  // namespace
}  // namespace nnsl::vulkan
