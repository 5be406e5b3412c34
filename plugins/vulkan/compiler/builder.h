// What the planner of each kind of node writes its dispatches with.
#ifndef NNSL_PLUGINS_VULKAN_COMPILER_BUILDER_H_
#define NNSL_PLUGINS_VULKAN_COMPILER_BUILDER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "hal/sdk/compiler/constant_pool.h"
#include "hal/sdk/compiler/ir.h"
#include "hal/sdk/compiler/memory_plan.h"
#include "plugins/vulkan/compiler/plan.h"

namespace nnsl::vulkan {

// A constant in the form that a shader wants.
struct Packing {
  enum Form { kPlain, kChannelScales, kQuads, kHalfQuads, kFoldedBias, kRealDepthwise };
  // Everything that the bytes depend on: the form, the tensor, and any more that the form needs.
  // Packings with equal keys are stored once.
  std::array<int64_t, 8> key;
  size_t bytes;
  ir::ConstantPool::Packer pack;
};

// Collects the dispatches of a whole graph.
class PlanBuilder {
 public:
  PlanBuilder(const ir::Graph& graph, const ir::MemoryPlan& memory, bool relaxed,
              const Capabilities& device, ir::ConstantPool& constants);

  const ir::Graph& graph() const { return graph_; }
  const Capabilities& device() const { return device_; }
  bool relaxed() const { return relaxed_; }

  Region Locate(ir::TensorId id);
  Region Store(Packing packing);
  Region AddFaultWord(const ir::Node& node);

  // The next dispatch waits for all before it.
  void Barrier() { barrier_ = true; }
  // Adds the dispatch, in pieces if it is too large for the device or for one submission.
  void Add(Dispatch dispatch, const Kernel& kernel, uint64_t work_per_group);

  Plan Finish() && { return std::move(plan_); }

 private:
  const ir::Graph& graph_;
  const ir::MemoryPlan& memory_;
  bool relaxed_;
  const Capabilities& device_;
  ir::ConstantPool& constants_;

  Plan plan_;
  std::map<Kernel, uint32_t> kernel_indices_;
  uint64_t submission_work_ = 0;
  bool barrier_ = false;
};

// Builds one dispatch of a node. Copy it to build several. Wherever a method takes `aligned`, that
// is a promise that the shader touches only whole quads, each from a multiple of four elements.
class DispatchBuilder {
 public:
  DispatchBuilder(PlanBuilder& plan, const ir::Node& node) : plan_(plan), node_(&node) {}

  const Capabilities& device() const { return plan_.device(); }
  bool relaxed() const { return plan_.relaxed(); }
  const ir::Graph& graph() const { return plan_.graph(); }
  const ir::Node& node() const { return *node_; }
  const ir::Tensor& input(int position = 0) const { return graph().input(*node_, position); }
  const ir::Tensor& output() const { return graph().output(*node_); }
  uint32_t next_slot() const { return next_slot_; }

  template <typename Type, typename Value>
  void Set(shader::Constant<Type> constant, Value value) {
    kernel_.Set(constant, value);
  }

  // Each binds the next input slot. `format` gives the type and quantization of packed elements.
  void Read(int position, bool aligned);
  void ReadPacked(Packing packing, const ir::Tensor& format, bool aligned);

  // Binds the output, and after the node's own inputs whatever its expression loads.
  void Write(bool aligned);

  // Instead of Write: the node's result, whose expression loads nothing, stays in the shader as the
  // input of `reader`. From now on that is the node.
  void PassTo(const ir::Node& reader);

  void BindFaultWord();
  void RequireSubgroupSize(uint32_t size) { kernel_.subgroup_size = size; }
  void Barrier() { plan_.Barrier(); }

  // Ends the dispatch. Work counts multiply-adds, or whatever takes as long.
  absl::Status LaunchGroups(shader::Variant variant, int64_t groups, int64_t threads_per_group,
                            int64_t work_per_thread);
  // The same for independent threads, which each read about so many quads.
  absl::Status LaunchThreads(shader::Variant variant, int64_t threads, int64_t quads_per_thread);

  // Reading a quad from memory takes as long as about this many multiply-adds.
  static constexpr int64_t kWorkPerQuad = 64;

 private:
  void Bind(uint32_t slot, const Region& region, const ir::Tensor& format, bool aligned);
  void EncodeExpression(const ir::Expression& expression, bool aligned);
  void EncodeLoad(int position, uint32_t first_run, bool aligned);

  PlanBuilder& plan_;
  const ir::Node* node_;
  Kernel kernel_;
  Dispatch dispatch_;
  uint32_t next_slot_ = 0;
  uint32_t next_instruction_ = 0;
  absl::Status status_;  // The first limit that was exceeded.
};

}  // namespace nnsl::vulkan

#endif  // NNSL_PLUGINS_VULKAN_COMPILER_BUILDER_H_
