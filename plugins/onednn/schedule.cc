#include "plugins/onednn/schedule.h"

#include <algorithm>
#include <optional>

#include "hal/sdk/compiler/editor.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

constexpr size_t kLongestChain = 24;
// Each thread computes for itself the rows at the edge of its share that its neighbour also needs.
constexpr double kMostRepeatedWork = 1.06;
// That work also saves each link the cost of waiting for the other threads.
constexpr double kCyclesToMeet = 1000;
// With less work than this between meetings, even tensors that fit the cache are worth chaining.
constexpr double kCyclesBetweenMeetings = 200000;

int ThreadsFor(double cycles, int64_t most) {
  const auto worthwhile = static_cast<int64_t>(cycles / (kCyclesWorthSharing / 2));
  return static_cast<int>(
      std::clamp<int64_t>(std::min(worthwhile, most), 1, ThisMachine().threads));
}

Stage ScheduleAlone(uint32_t node, const Traits& traits) {
  Stage stage;
  const Range groups = {0, CeilDivide(traits.units, traits.unit_multiple)};
  const bool sliced = traits.slices >= ThreadsFor(traits.cycles, groups.size());
  const int threads = ThreadsFor(traits.cycles, sliced ? traits.slices : groups.size());
  for (int thread = 0; thread < threads; ++thread) {
    const Range share = sliced ? groups : groups.Piece(thread, threads);
    stage.shares.push_back({{.node = node,
                             .units = {share.begin * traits.unit_multiple,
                                       std::min(share.end * traits.unit_multiple, traits.units)},
                             .slice = sliced ? thread : 0,
                             .slices = sliced ? threads : 1}});
  }
  return stage;
}

// Consecutive nodes. If it is closed, only the last one's output is used outside it.
class Chain {
 public:
  Chain(const ir::Graph& graph, const ir::Usage& usage, uint32_t first)
      : graph_(&graph), usage_(&usage), first_(first) {}

  size_t size() const { return links_.size(); }
  bool is_closed() const { return unread_ == 0; }

  // Adds the next node, unless it cannot work row by row on what the chain gives it.
  bool Extend(const Kernel* kernel) {
    const ir::Node& node = graph_->nodes[first_ + size()];
    if (kernel == nullptr || !kernel->traits().by_rows || kernel->traits().slices > 1) return false;
    const ir::Tensor& output = graph_->output(node);
    const int64_t rows = RowCount(output.shape);
    Link link = {kernel, node.output(), rows, static_cast<int64_t>(output.bytes()) / rows};
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const int64_t source = usage_->Writer(node.inputs[i]) - int64_t{first_};
      if (source < 0) continue;
      if (kernel->traits().access[i] == Access::kWhole) return false;
      link.reads.push_back(
          {static_cast<size_t>(source), kernel->traits().access[i] == Access::kWindow});
    }
    if (!links_.empty()) unread_ += usage_->Readers(links_.back().output);
    unread_ -= std::ssize(link.reads);
    constant_bytes_ += static_cast<int64_t>(kernel->traits().constant_bytes);
    cycles_ += kernel->traits().cycles;
    links_.push_back(std::move(link));
    return true;
  }

  int threads() const { return ThreadsFor(cycles_, links_.back().rows); }

  bool IsBrief() const { return ThisMachine().threads > 1 && cycles_ < kCyclesBetweenMeetings; }

  // Every band reads all the weights, so they too must stay in the cache.
  bool FitsCache() const { return constant_bytes_ <= ThisMachine().l2_bytes * 2 / 5; }

  bool RepeatsTooMuch() const {
    double cycles = 0;
    for (int thread = 0; thread < threads(); ++thread) {
      const std::vector<Range> needs = Needs(ShareOf(thread));
      for (size_t i = 0; i < size(); ++i) {
        cycles += links_[i].kernel->traits().cycles * static_cast<double>(needs[i].size()) /
                  static_cast<double>(links_[i].rows);
      }
    }
    return cycles > cycles_ * kMostRepeatedWork + kCyclesToMeet * static_cast<double>(size());
  }

  // For a closed chain.
  void AddTo(Schedule& schedule) const {
    const int64_t band = BandRows();
    std::vector<int64_t> ring_rows(size(), 1);
    std::vector<std::vector<Turn>> turns;
    turns.reserve(threads());
    for (int thread = 0; thread < threads(); ++thread)
      turns.push_back(TakeTurns(ShareOf(thread), band, ring_rows));
    size_t offset = 0;
    for (size_t i = 0; i + 1 < size(); ++i) {
      ring_rows[i] = RoundUp(ring_rows[i], links_[i].row_multiple());
      schedule.rings.push_back({links_[i].output, ring_rows[i], offset});
      offset += RoundUp(ring_rows[i] * links_[i].row_bytes, kVectorBytes) + kVectorBytes;
    }
    ring_rows.back() = links_.back().rows;
    schedule.ring_bytes = std::max(schedule.ring_bytes, offset);
    Stage& stage = schedule.stages.emplace_back();
    for (const std::vector<Turn>& share : turns) stage.shares.push_back(ToCalls(share, ring_rows));
  }

 private:
  struct Read {
    size_t link;
    bool window;
  };

  struct Link {
    const Kernel* kernel;
    ir::TensorId output;
    int64_t rows;
    int64_t row_bytes;
    std::vector<Read> reads;

    int64_t units_per_row() const { return kernel->traits().units / rows; }
    int64_t row_multiple() const {
      return units_per_row() == 1 ? kernel->traits().unit_multiple : 1;
    }
    Range Reads(const Read& read, Range output_rows) const {
      return read.window ? kernel->InputRows(output_rows) : output_rows;
    }
  };

  struct Turn {
    size_t link;
    Range rows;
  };

  Range ShareOf(int thread) const { return Range{0, links_.back().rows}.Piece(thread, threads()); }

  // The rows of each link that some rows of the last one depend on.
  std::vector<Range> Needs(Range rows) const {
    std::vector<Range> needs(size());
    needs.back() = rows;
    for (size_t i = size(); i-- > 0;) {
      if (needs[i].size() == 0) continue;
      for (const Read& read : links_[i].reads) {
        const Range more = links_[i].Reads(read, needs[i]);
        Range& need = needs[read.link];
        if (more.size() == 0) continue;
        need = need.size() == 0
                   ? more
                   : Range{std::min(need.begin, more.begin), std::max(need.end, more.end)};
      }
    }
    return needs;
  }

  // The most rows of the last link for which the new rows of all the others fit their allowance.
  int64_t BandRows() const {
    double bytes = 0;
    for (const Link& link : std::span(links_).first(size() - 1))
      bytes += static_cast<double>(link.rows * link.row_bytes);
    const double share = static_cast<double>(ThisMachine().l2_bytes) / 5 / bytes;
    return std::max<int64_t>(1,
                             static_cast<int64_t>(share * static_cast<double>(links_.back().rows)));
  }

  // Plays through a share, and widens each ring to the rows that must be in it at once.
  std::vector<Turn> TakeTurns(Range share, int64_t band, std::vector<int64_t>& ring_rows) const {
    std::vector<Range> left = Needs(share);
    std::vector<Turn> turns;
    while (left.back().size() > 0) {
      std::vector<int64_t> ends(size());
      std::vector<int64_t> oldest(size(), INT64_MAX);  // The first row that is still to be read.
      ends.back() = left.back().begin + band;
      for (size_t i = size(); i-- > 0;) {
        const Link& link = links_[i];
        const int64_t wanted =
            RoundUp(std::max<int64_t>(ends[i] - left[i].begin, 0), link.row_multiple());
        ends[i] = std::min(left[i].begin + wanted, left[i].end);
        ring_rows[i] = std::max(ring_rows[i], ends[i] - std::min(oldest[i], left[i].begin));
        for (const Read& read : link.reads) {
          if (left[i].size() > 0)
            oldest[read.link] = std::min(oldest[read.link], link.Reads(read, left[i]).begin);
          if (wanted > 0 && left[i].size() > 0) {
            ends[read.link] =
                std::max(ends[read.link], link.Reads(read, {left[i].begin, ends[i]}).end);
          }
        }
      }
      for (size_t i = 0; i < size(); ++i) {
        if (ends[i] > left[i].begin) turns.push_back({i, {left[i].begin, ends[i]}});
        left[i].begin = ends[i];
      }
    }
    return turns;
  }

  // A call ends where a ring that it sees as consecutive memory begins again.
  std::vector<Call> ToCalls(std::span<const Turn> turns, std::span<const int64_t> ring_rows) const {
    std::vector<Call> calls;
    for (const Turn& turn : turns) {
      const Link& link = links_[turn.link];
      for (int64_t row = turn.rows.begin, end = 0; row < turn.rows.end; row = end) {
        end = std::min(turn.rows.end, RoundUp(row + 1, ring_rows[turn.link]));
        for (const Read& read : link.reads) {
          if (!read.window) end = std::min(end, RoundUp(row + 1, ring_rows[read.link]));
        }
        calls.push_back({static_cast<uint32_t>(first_ + turn.link),
                         {row * link.units_per_row(), end * link.units_per_row()},
                         row});
      }
    }
    return calls;
  }

  const ir::Graph* graph_;
  const ir::Usage* usage_;
  uint32_t first_;
  std::vector<Link> links_;
  int64_t unread_ = 0;  // Uses of the outputs, other than the last, by nodes outside the chain.
  int64_t constant_bytes_ = 0;
  double cycles_ = 0;
};

// The longest closed chain from that node on that is worth having.
std::optional<Chain> FindChain(const ir::Graph& graph, const ir::Usage& usage,
                               std::span<const KernelPointer> kernels,
                               const std::vector<bool>& pinned, uint32_t first) {
  std::optional<Chain> best;
  Chain chain(graph, usage, first);
  for (size_t next = first; next < kernels.size() && chain.size() < kLongestChain; ++next) {
    if (!chain.Extend(kernels[next].get()) || !chain.FitsCache()) break;
    const ir::TensorId output = graph.nodes[next].output();
    if (chain.is_closed()) {
      if (chain.RepeatsTooMuch()) break;
      if (chain.size() > 1) best = chain;
      const auto bytes = static_cast<int64_t>(graph.tensors[output].bytes());
      if (bytes <= ThisMachine().l2_bytes / 2 && !chain.IsBrief()) break;
    }
    if (pinned[output]) break;
  }
  return best;
}

}  // namespace

Schedule MakeSchedule(const ir::Graph& graph, std::span<const KernelPointer> kernels,
                      const std::vector<bool>& pinned) {
  const ir::Usage usage(graph);
  Schedule schedule;
  for (uint32_t node = 0; node < kernels.size(); node = schedule.times.size()) {
    const std::optional<Chain> chain = FindChain(graph, usage, kernels, pinned, node);
    if (chain) {
      chain->AddTo(schedule);
    } else if (kernels[node] != nullptr) {
      schedule.stages.push_back(ScheduleAlone(node, kernels[node]->traits()));
    }
    schedule.times.insert(schedule.times.end(), chain ? chain->size() : 1, node);
  }
  return schedule;
}

}  // namespace nnsl::cpu
