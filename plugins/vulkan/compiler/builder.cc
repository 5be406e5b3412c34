#include "plugins/vulkan/compiler/builder.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "hal/sdk/compiler/passes.h"

namespace nnsl::vulkan {
namespace {

static_assert(ir::kMaxInstructions <= shader::kTableSize);
static_assert(ir::kMaxLoads * shader::kMaxRuns <= shader::kTableSize);
static_assert(kMaxRank <= shader::kTableSize);
static_assert(CeilDivide(kMaxRank, 2) <= shader::kMaxRuns);  // An axis lies between any two runs.

// What a dispatch and its barrier cost, however small, in multiply-adds.
constexpr uint64_t kWorkPerDispatch = uint64_t{1} << 20;
// A multiple of every device's subgroup size, and small enough to spread a small tensor widely.
constexpr int64_t kIndependentThreads = 128;

std::optional<uint32_t> FormatOf(Type type) {
  switch (type) {
    case Type::kFloat32:
      return shader::kFloat32;
    case Type::kFloat16:
      return shader::kFloat16;
    case Type::kInt32:
      return shader::kInt32;
    case Type::kUint8:
      return shader::kUint8;
    case Type::kInt8:
      return shader::kInt8;
    case Type::kBool:
      return shader::kBool;
    default:
      return std::nullopt;
  }
}

// See kRunExtent in shaders/interface.h.
struct Run {
  int64_t extent;
  int64_t period;
};

std::vector<Run> BroadcastRuns(const Shape& input, const Shape& output) {
  const auto strides = ir::BroadcastStrides(input, output);
  std::vector<Run> runs;
  int64_t period = 1;
  for (int axis = output.rank - 1; axis >= 0; period *= output[axis--]) {
    if (strides[axis] == 0 || output[axis] == 1) continue;
    if (!runs.empty() && runs.back().extent * runs.back().period == period) {
      runs.back().extent *= output[axis];
    } else {
      runs.push_back({output[axis], period});
    }
  }
  return runs;
}

}  // namespace

PlanBuilder::PlanBuilder(const ir::Graph& graph, const ir::MemoryPlan& memory, bool relaxed,
                         const Capabilities& device, ir::ConstantPool& constants)
    : graph_(graph), memory_(memory), relaxed_(relaxed), device_(device), constants_(constants) {
  plan_.arena_bytes = memory.arena_bytes;
  plan_.input_count = graph.inputs.size();
  plan_.port_bytes.resize(graph.inputs.size() + graph.outputs.size());
}

Region PlanBuilder::Locate(ir::TensorId id) {
  const ir::Place& place = memory_.places[id];
  const size_t bytes = graph_.tensors[id].bytes();
  if (place.space == ir::Place::kArena) {
    return {.space = Region::kArena, .offset = place.offset, .bytes = bytes};
  }
  if (place.space == ir::Place::kConstant) {
    const void* data = graph_.tensors[place.index].data;
    return Store({{Packing::kPlain, place.index}, bytes, [=](std::byte* entry) {
                    std::memcpy(entry, data, bytes);
                  }});
  }
  const uint32_t port = place.index + (place.space == ir::Place::kOutput ? plan_.input_count : 0);
  plan_.port_bytes[port] = bytes;
  return {.space = Region::kPort, .port = port, .bytes = bytes};
}

Region PlanBuilder::Store(Packing packing) {
  const size_t offset = constants_.ReserveOnce({packing.key.begin(), packing.key.end()},
                                               packing.bytes, std::move(packing.pack));
  return {.space = Region::kConstants, .offset = offset, .bytes = packing.bytes};
}

Region PlanBuilder::AddFaultWord(const ir::Node& node) {
  const size_t offset = plan_.fault_sources.size() * device_.alignment;
  plan_.fault_sources.push_back(
      absl::StrCat(node.name(), " (operation ", absl::StrJoin(node.operations, ", "), ")"));
  return {.space = Region::kFaults, .offset = offset};
}

void PlanBuilder::Add(Dispatch dispatch, const Kernel& kernel, uint64_t work_per_group) {
  const auto [entry, is_new] = kernel_indices_.try_emplace(kernel, plan_.kernels.size());
  if (is_new) plan_.kernels.push_back(kernel);
  dispatch.kernel = entry->second;

  const uint32_t total = dispatch.groups;
  const auto most = static_cast<uint32_t>(
      std::clamp<uint64_t>(device_.work_per_submission / work_per_group, 1, device_.max_groups));
  for (; dispatch.first_group < total; dispatch.first_group += dispatch.groups) {
    dispatch.groups = std::min(most, total - dispatch.first_group);
    const uint64_t work = kWorkPerDispatch + dispatch.groups * work_per_group;
    if (plan_.submissions.empty() || submission_work_ + work > device_.work_per_submission) {
      plan_.submissions.emplace_back();
      submission_work_ = 0;
    }
    submission_work_ += work;
    // Pieces can share a word of the output. A submission begins after the last has finished.
    const bool depends = std::exchange(barrier_, false) || dispatch.first_group > 0;
    dispatch.waits = depends && !plan_.submissions.back().empty();
    plan_.submissions.back().push_back(dispatch);
  }
}

void DispatchBuilder::Read(int position, bool aligned) {
  Bind(next_slot_++, plan_.Locate(node_->inputs[position]), input(position), aligned);
}

void DispatchBuilder::ReadPacked(Packing packing, const ir::Tensor& format, bool aligned) {
  Bind(next_slot_++, plan_.Store(std::move(packing)), format, aligned);
}

void DispatchBuilder::Write(bool aligned) {
  Bind(shader::kOutputSlot, plan_.Locate(node_->output()), output(), aligned);
  Set(shader::kElements, output().shape.count());
  EncodeExpression(node_->expression, aligned);
}

void DispatchBuilder::PassTo(const ir::Node& reader) {
  EncodeExpression(ir::ExpressionAsStored(graph(), *node_), /*aligned=*/false);
  Set(shader::kFirstInstruction, next_instruction_);
  dispatch_.name = "dense and depthwise";
  dispatch_.operations = node_->operations;
  node_ = &reader;
}

void DispatchBuilder::BindFaultWord() {
  Region& word = dispatch_.buffers.back();
  if (word.space != Region::kFaults) word = plan_.AddFaultWord(*node_);
}

absl::Status DispatchBuilder::LaunchGroups(shader::Variant variant, int64_t groups,
                                           int64_t threads_per_group, int64_t work_per_thread) {
  NNSL_RETURN_IF_ERROR(status_);
  if (device().checks_bounds) {
    Set(shader::kChecksBounds, true);
    BindFaultWord();
  }
  kernel_.variant = variant;
  Set(shader::kThreads, threads_per_group);
  dispatch_.groups = groups;
  if (dispatch_.name.empty()) dispatch_.name = node_->name();
  std::ranges::copy(node_->operations, std::back_inserter(dispatch_.operations));
  plan_.Add(std::move(dispatch_), kernel_, threads_per_group * work_per_thread);
  return absl::OkStatus();
}

absl::Status DispatchBuilder::LaunchThreads(shader::Variant variant, int64_t threads,
                                            int64_t quads_per_thread) {
  return LaunchGroups(variant, CeilDivide(threads, kIndependentThreads), kIndependentThreads,
                      quads_per_thread * kWorkPerQuad);
}

void DispatchBuilder::Bind(uint32_t slot, const Region& region, const ir::Tensor& format,
                           bool aligned) {
  status_.Update(CheckTensorBytes(region.bytes, device()));
  const std::optional<uint32_t> code = FormatOf(format.type);
  if (!code) return status_.Update(OpFailed("no shader takes ", format.type));
  dispatch_.buffers[slot] = region;
  Set(shader::kTensorFormat[slot], *code);
  Set(shader::kTensorAligned[slot], aligned);
  Set(shader::kTensorScale[slot], format.scale);
  Set(shader::kTensorZeroPoint[slot], format.zero_point);
}

void DispatchBuilder::EncodeExpression(const ir::Expression& expression, bool aligned) {
  uint32_t first_run = 0;
  for (ir::Instruction instruction : expression.code) {
    const uint32_t position = next_instruction_++;
    if (instruction.opcode == ir::Opcode::kLoad) {
      instruction.a = static_cast<int>(next_slot_);
      instruction.b = static_cast<int>(first_run);
      EncodeLoad(instruction.input, first_run, aligned);
      first_run += shader::kMaxRuns;
    }
    Set(shader::kInstruction[position], static_cast<int>(instruction.opcode) | instruction.a << 8 |
                                            instruction.b << 16 | instruction.c << 24);
    Set(shader::kParameterP[position], instruction.p);
    Set(shader::kParameterQ[position], instruction.q);
    Set(shader::kParameterR[position], instruction.r);
  }
  Set(shader::kInstructionCount, next_instruction_);
}

void DispatchBuilder::EncodeLoad(int position, uint32_t first_run, bool aligned) {
  const std::vector<Run> runs = BroadcastRuns(input(position).shape, output().shape);
  for (uint32_t i = 0; i < runs.size(); ++i) {
    Set(shader::kRunExtent[first_run + i], runs[i].extent);
    Set(shader::kRunPeriod[first_run + i], runs[i].period);
  }
  Read(position, aligned && !runs.empty() && runs[0].period == 1 && runs[0].extent % 4 == 0);
}

}  // namespace nnsl::vulkan
