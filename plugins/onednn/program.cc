#include "plugins/onednn/program.h"

#include <algorithm>
#include <atomic>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "hal/host/clock.h"
#include "plugins/onednn/counted_program.h"
#include "plugins/onednn/legalize/legalize.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/plan.h"
#include "plugins/onednn/workspace.h"

namespace nnsl::cpu {
namespace {

class Program final : public sdk::Program {
 public:
  Program(Plan plan, const ir::ConstantPool& pool)
      : plan_(std::move(plan)), layout_(pool.Layout()) {}

  void Pack(const ir::ConstantPool& pool) {
    const WorkspacePool::Lease first = workspaces_.Add(plan_, pool.bytes());
    pool.Fill(first->room_for_constants());
    constants_ = first->constants = first->room_for_constants();
  }

  absl::Status Adopt(const NnslBlob& plan, const NnslBlob& constants) {
    if (std::string_view(static_cast<const char*>(plan.data), plan.length) != DescribePlan() ||
        constants.length != layout_.back()) {
      return OpFailed("the cached plan is not this graph's");
    }
    constants_ = static_cast<const std::byte*>(constants.data);
    return absl::OkStatus();
  }

  absl::Status Save(const NnslCacheWriter& writer) override {
    const std::string plan = DescribePlan();
    writer.append(writer.context, 0, plan.data(), plan.size());
    writer.append(writer.context, 1, constants_, layout_.back());
    return absl::OkStatus();
  }

  absl::Status Execute(const NnslRequest& request, NnslReport& report) override {
    const uint64_t begin = request.measure ? NowNanoseconds() : 0;
    absl::Status status =
        Run(request, [](const Call&, size_t, const auto& call) { return call(); });
    if (request.measure) report.hardware_nanoseconds = NowNanoseconds() - begin;
    return status;
  }

  // A step's time is its mean over the threads that shared it.
  absl::Status Profile(const NnslRequest& request, NnslReport&,
                       const NnslProfileWriter& writer) override {
    std::vector<std::atomic<uint64_t>> times(plan_.steps.size());
    NNSL_RETURN_IF_ERROR(Run(request, [&](const Call& timed, size_t shares, const auto& call) {
      const uint64_t begin = NowNanoseconds();
      const bool succeeded = call();
      times[timed.node] += (NowNanoseconds() - begin) / shares;
      return succeeded;
    }));
    for (size_t i = 0; i < times.size(); ++i) {
      const Step& step = plan_.steps[i];
      writer.step(writer.context, NameOf(step), step.operations.data(), step.operations.size(),
                  times[i]);
    }
    writer.counter(writer.context, "stages", plan_.stages.size());
    writer.counter(writer.context, "streamed tensors", plan_.streamed_tensors);
    writer.counter(writer.context, "arena bytes", plan_.arena_bytes);
    writer.counter(writer.context, "packed bytes", layout_.back());
    return absl::OkStatus();
  }

 private:
  static const char* NameOf(const Step& step) {
    return step.kernel == nullptr ? "view" : step.kernel->traits().name.c_str();
  }

  std::string DescribePlan() const {
    std::string text =
        absl::StrCat("arena ", plan_.arena_bytes, "\nweights ", absl::StrJoin(layout_, " "), "\n");
    for (const Step& step : plan_.steps) {
      absl::StrAppend(&text, NameOf(step), ": ", absl::StrJoin(step.operations, " "), "\n");
      if (step.kernel != nullptr && !step.kernel->traits().foreign_layout.empty())
        absl::StrAppend(&text, absl::StrJoin(step.kernel->traits().foreign_layout, " "), "\n");
    }
    return text;
  }

  // Some processors are a quarter slower over cache lines that another core holds too. So each
  // further caller gets a copy of constants that are few enough to stay in its cache.
  WorkspacePool::Lease TakeWorkspace() {
    if (WorkspacePool::Lease free = workspaces_.Take()) return free;
    const size_t bytes = layout_.back();
    const bool copies = !workspaces_.empty() && std::cmp_less(bytes, ThisMachine().l2_bytes);
    WorkspacePool::Lease added = workspaces_.Add(plan_, copies ? bytes : 0);
    if (copies) std::copy_n(constants_, bytes, added->room_for_constants());
    added->constants = copies ? added->room_for_constants() : constants_;
    return added;
  }

  // Each call of a kernel goes through around(call, the number of shares, a function that makes
  // it).
  template <typename Around>
  absl::Status Run(const NnslRequest& request, const Around& around) {
    const WorkspacePool::Lease workspace = TakeWorkspace();
    uintptr_t* buffer = workspace->buffers.data() + Plan::kFirstInput;
    for (const auto buffers : {std::span(request.inputs, plan_.input_count),
                               std::span(request.outputs, plan_.output_count)}) {
      for (const NnslBuffer& given : buffers)
        *buffer++ = reinterpret_cast<uintptr_t>(given.memory.data);
    }
    return RunStages(*workspace, request.deadline, around);
  }

  template <typename Around>
  absl::Status RunStages(const Workspace& workspace, NnslDeadline deadline,
                         const Around& around) const {
    std::atomic<const Step*> failed = nullptr;
    for (const Stage& stage : plan_.stages) {
      if (deadline != 0) NNSL_RETURN_IF_ERROR(CheckDeadline(deadline));
      sdk::ParallelFor(stage.shares.size(), [&](size_t share, uint32_t thread) {
        std::byte* thread_memory =
            workspace.memory.data() + plan_.arena_bytes + thread * plan_.thread_bytes;
        for (const Call& call : stage.shares[share]) {
          const Step& step = plan_.steps[call.node];
          const Task task = {call.units,
                             call.slice,
                             call.slices,
                             call.first_row,
                             step.locations.data(),
                             step.locations.data() + step.input_count,
                             workspace.buffers.data(),
                             workspace.constants,
                             thread_memory};
          if (!around(call, stage.shares.size(), [&] { return step.kernel->Run(task); }))
            failed = &step;
        }
      });
      if (const Step* step = failed.load(std::memory_order_relaxed)) {
        return BadData(NameOf(*step), " (operation ", absl::StrJoin(step->operations, ", "),
                       "): ", step->kernel->traits().failure);
      }
    }
    return absl::OkStatus();
  }

  Plan plan_;
  std::vector<uint64_t> layout_;
  const std::byte* constants_ = nullptr;  // In the first workspace, or in the host's cache.
  WorkspacePool workspaces_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<sdk::Program>> Compile(Graph graph,
                                                      std::span<const NnslBlob> cached) {
  NNSL_ASSIGN_OR_RETURN(ir::Graph lowered, ir::Lower(graph, kCapabilities));
  Legalize(lowered);
  ir::ConstantPool pool(kVectorBytes);
  auto program = std::make_unique<Program>(MakePlan(lowered, pool), pool);
  if (cached.empty()) {
    program->Pack(pool);
  } else {
    NNSL_RETURN_IF_ERROR(program->Adopt(cached[0], cached[1]));
  }
  if (lowered.outputs.size() == graph.outputs().size()) return program;
  return MakeCountedProgram(graph, lowered, std::move(program));
}

}  // namespace nnsl::cpu
