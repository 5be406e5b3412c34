#include "plugins/onednn/plan.h"

#include <algorithm>
#include <utility>

#include "hal/sdk/compiler/editor.h"
#include "hal/sdk/compiler/memory_plan.h"
#include "plugins/onednn/catalog.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

class Planner {
 public:
  Planner(const ir::Graph& graph, ir::ConstantPool& pool)
      : graph_(graph),
        usage_(graph),
        in_arena_(ir::FindArenaTensors(graph)),
        pinned_(graph.tensors.size()),
        holds_input_(graph.tensors.size()),
        pitches_(graph.tensors.size()) {
    for (const ir::Node& node : graph.nodes)
      kernels_.push_back(KernelFor({graph, usage_, node, pool}));
  }

  Plan Finish() && {
    Schedule schedule = MakeSchedule(graph_, kernels_, pinned_);
    Plan plan = {.input_count = graph_.inputs.size(), .output_count = graph_.outputs.size()};
    size_t scratch_bytes = 0;
    for (const KernelPointer& kernel : kernels_) {
      if (kernel != nullptr) scratch_bytes = std::max(scratch_bytes, kernel->scratch_bytes());
    }
    plan.thread_bytes = scratch_bytes + schedule.ring_bytes;
    const bool shared = std::ranges::any_of(
        schedule.stages, [](const Stage& stage) { return stage.shares.size() > 1; });
    plan.threads = shared ? ThisMachine().threads : 1;

    std::vector<ir::TensorId> streamed;
    streamed.reserve(schedule.rings.size());
    for (const Ring& ring : schedule.rings) streamed.push_back(ring.tensor);
    const ir::MemoryPlan memory =
        ir::PlanMemory(graph_, {kVectorBytes, schedule.times, nestings_, streamed, kVectorBytes});
    plan.arena_bytes = memory.arena_bytes;
    std::vector<Location> locations = Locate(memory);
    for (const Ring& ring : schedule.rings) {
      Location& location = locations[ring.tensor];
      location = {Location::kThread, scratch_bytes + ring.offset, location.row_bytes,
                  location.pitch, ring.rows};
    }
    plan.steps.reserve(kernels_.size());
    for (size_t i = 0; i < kernels_.size(); ++i) AddStep(plan, i, memory, locations);
    plan.streamed_tensors = schedule.rings.size();
    plan.stages = std::move(schedule.stages);
    return plan;
  }

 private:
  KernelPointer KernelFor(const KernelSource& source) {
    const ir::Node& node = source.node;
    if (node.is<ir::Reshape>() || NestSlice(node) || NestBits(node)) return nullptr;
    if (node.is<ir::Scatter>() && MayBeAnywhere(node.inputs[0])) {
      Nest({node.inputs[0], node.output(), 0});
    }
    if (!node.is<ir::Concatenate>()) return ChooseKernel(graph_, node).make(source);
    const std::vector<bool> in_place = NestParts(node);
    return std::ranges::count(in_place, false) == 0 ? nullptr : MakeConcatenate(source, in_place);
  }

  // Whether a tensor is read once, and is written wherever it is put.
  bool MayBeAnywhere(ir::TensorId id) const {
    const int writer = usage_.Writer(id);
    return writer >= 0 && usage_.Readers(id) == 1 &&
           (kernels_[writer] != nullptr || holds_input_[id]);
  }

  void Nest(const ir::Nesting& nesting) {
    nestings_.push_back(nesting);
    pinned_[nesting.part] = pinned_[nesting.whole] = true;
  }

  // A slice of consecutive elements is a view of its input.
  bool NestSlice(const ir::Node& node) {
    const auto* copy = node.as<ir::Copy>();
    if (copy == nullptr || copy->extents.rank > 1 || copy->strides[0] != 1 ||
        !in_arena_[node.inputs[0]] || !in_arena_[node.output()]) {
      return false;
    }
    Nest({node.output(), node.inputs[0],
          static_cast<size_t>(copy->offset * ElementBytes(graph_.input(node).type))});
    return true;
  }

  // The same bits under another type are a view, if they are aligned for both types.
  bool NestBits(const ir::Node& node) {
    const auto* retype = node.as<ir::Retype>();
    if (retype == nullptr || retype->kind != ir::Retype::kBits) return false;
    const ir::TensorId input = node.inputs[0];
    const int growth =
        ElementBytes(graph_.output(node).type) - ElementBytes(graph_.input(node).type);
    if (growth >= 0 && MayBeAnywhere(input)) {
      Nest({input, node.output(), 0});
      holds_input_[node.output()] = true;
      return true;
    }
    if (growth > 0 || !in_arena_[input] || !in_arena_[node.output()]) return false;
    Nest({node.output(), input, 0});
    return true;
  }

  // Has each part of a concatenation written where it belongs, if its kernel can do that.
  std::vector<bool> NestParts(const ir::Node& node) {
    const Shape& whole = graph_.output(node).shape;
    const int axis = node.as<ir::Concatenate>()->axis;
    const int64_t outer = whole.Product(0, axis);
    std::vector<bool> in_place;
    size_t offset = 0;
    for (const ir::TensorId part : node.inputs) {
      const auto takes_pitch = [&] {
        const KernelPointer& kernel = kernels_[usage_.Writer(part)];
        return axis == whole.rank - 1 && kernel != nullptr && kernel->traits().takes_pitch;
      };
      in_place.push_back(MayBeAnywhere(part) && (outer == 1 || takes_pitch()));
      if (in_place.back()) {
        Nest({part, node.output(), offset});
        if (outer > 1) pitches_[part] = whole.back();
      }
      offset += graph_.tensors[part].bytes() / outer;
    }
    return in_place;
  }

  std::vector<Location> Locate(const ir::MemoryPlan& memory) const {
    std::vector<Location> locations(graph_.tensors.size());
    for (size_t id = 0; id < locations.size(); ++id) {
      const ir::Tensor& tensor = graph_.tensors[id];
      const ir::Place& place = memory.places[id];
      if (tensor.shape.rank < 1 || tensor.shape.count() == 0) continue;
      Location& location = locations[id];
      location = {Plan::kArena, place.offset, tensor.bytes() / RowCount(tensor.shape),
                  pitches_[id] > 0 ? pitches_[id] : tensor.shape.back()};
      if (place.space == ir::Place::kInput) location.buffer = Plan::kFirstInput + place.index;
      if (place.space == ir::Place::kOutput)
        location.buffer = Plan::kFirstInput + graph_.inputs.size() + place.index;
      if (place.space == ir::Place::kConstant) {
        location.buffer = Plan::kAbsolute;
        location.offset += reinterpret_cast<uintptr_t>(graph_.tensors[place.index].data);
      }
    }
    return locations;
  }

  void AddStep(Plan& plan, size_t position, const ir::MemoryPlan& memory,
               std::span<const Location> locations) {
    const ir::Node& node = graph_.nodes[position];
    Step& step = plan.steps.emplace_back(Step{.kernel = std::move(kernels_[position]),
                                              .input_count = node.inputs.size(),
                                              .operations = node.operations});
    std::ranges::sort(step.operations);
    step.operations.erase(std::unique(step.operations.begin(), step.operations.end()),
                          step.operations.end());
    if (step.kernel == nullptr) return;
    step.locations.reserve(node.inputs.size() + node.outputs.size());
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      step.locations.push_back(locations[node.inputs[i]]);
      const ir::Place& place = memory.places[node.inputs[i]];
      if (place.space == ir::Place::kConstant &&
          step.kernel->traits().access[i] != Access::kPacked) {
        plan.constants.push_back(graph_.tensors[place.index].storage);
      }
    }
    for (const ir::TensorId output : node.outputs) step.locations.push_back(locations[output]);
  }

  const ir::Graph& graph_;
  ir::Usage usage_;
  std::vector<bool> in_arena_;
  std::vector<KernelPointer> kernels_;
  std::vector<ir::Nesting> nestings_;
  std::vector<bool> pinned_;
  std::vector<bool> holds_input_;  // Of a view: its node's input is written into it.
  std::vector<size_t> pitches_;    // 0 for a dense tensor.
};

}  // namespace

Plan MakePlan(const ir::Graph& graph, ir::ConstantPool& pool) {
  return Planner(graph, pool).Finish();
}

}  // namespace nnsl::cpu
