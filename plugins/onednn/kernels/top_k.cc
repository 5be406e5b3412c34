// The largest elements of each row, in order. The units are the rows.
#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/ranking.h"

namespace nnsl::cpu {
namespace {

template <typename Value>
class TopK final : public Kernel {
 public:
  explicit TopK(const KernelSource& source)
      : length_(source.input().shape.back()), count_(source.output().shape.back()) {
    traits_ = {.name = "top k",
               .units = source.input().shape.count() / length_,
               .access = {Access::kWhole},
               .cycles = 2.0 * static_cast<double>(source.input().shape.count())};
    ReserveScratch(2 * count_ * sizeof(Rank));
  }

  bool Run(const Task& task) const override {
    Rank* best = task.Scratch<Rank>();
    for (int64_t unit = task.units.begin; unit < task.units.end; ++unit) {
      const Value* row = task.Input<Value>(0) + unit * length_;
      if (length_ <= std::min(kMostCounted, 8 * count_)) {
        Count(row, best);
      } else {
        count_ <= kMostInserted ? Insert(row, best) : Select(row, best);
      }
      Value* values = task.Output<Value>() + unit * count_;
      int32_t* positions = task.Output<int32_t>(1) + unit * count_;
      for (int64_t i = 0; i < count_; ++i) {
        positions[i] = static_cast<int32_t>(TieOf(best[i]));
        values[i] = row[positions[i]];
      }
    }
    return true;
  }

 private:
  static constexpr int64_t kMostInserted = 16;
  static constexpr int64_t kMostCounted = 64;

  // An element's place is the number that beat it. Nothing branches, and the compiler makes
  // vectors.
  void Count(const Value* row, Rank* best) const {
    constexpr int64_t kGroup = 4;
    std::array<int32_t, kMostCounted> orders;
    std::array<uint8_t, kMostCounted> tied = {};
    for (int64_t i = 0; i < RoundUp(length_, kGroup); ++i)
      orders[i] = i < length_ ? OrderOf(row[i]) : INT32_MIN;
    for (int64_t at = length_ - 1; at >= 0; --at) {
      int32_t better = 0;
      for (const int32_t order : std::span(orders).first(RoundUp(length_, kGroup)))
        better += order > orders[at] ? 1 : 0;
      best[std::min<int64_t>(better + tied[better]++, count_)] = at;
    }
  }

  // Keeps the best so far in order. It goes backwards, as below.
  void Insert(const Value* row, Rank* best) const {
    std::fill_n(best, count_, INT64_MIN);
    const auto insert = [&](int64_t at) {
      Rank rank = RankOf(row[at], at);
      for (Rank& held : std::span(best, count_)) {
        const Rank better = std::max(held, rank);
        rank = std::min(held, rank);
        held = better;
      }
      return row[TieOf(best[count_ - 1])];
    };
    int64_t at = length_ - 1;
    Value bar = 0;
    while (at >= length_ - count_) bar = insert(at--);
    for (; at >= 0; --at) {
      if (!(row[at] <= bar)) [[unlikely]]
        bar = insert(at);
    }
  }

  // Gathers those that beat a bar. When there are twice too many, it keeps the better half, whose
  // least is the new bar. It goes backwards, so that an element which equals the bar has lost.
  void Select(const Value* row, Rank* best) const {
    int64_t held = 0;
    const auto trim = [&] {
      std::nth_element(best, best + count_ - 1, best + held, std::greater());
      held = count_;
      return row[TieOf(best[count_ - 1])];
    };
    int64_t at = length_ - 1;
    for (; held < count_; --at) best[held++] = RankOf(row[at], at);
    for (Value bar = trim(); at >= 0; --at) {
      if (row[at] <= bar) [[likely]] {
        continue;
      }
      best[held++] = RankOf(row[at], at);
      if (held == 2 * count_) bar = trim();
    }
    trim();
    std::sort(best, best + count_, std::greater());
  }

  int64_t length_;
  int64_t count_;
};

}  // namespace

KernelPointer MakeTopK(const KernelSource& source) {
  if (source.input().type == Type::kInt32) return std::make_unique<TopK<int32_t>>(source);
  return std::make_unique<TopK<float>>(source);
}

}  // namespace nnsl::cpu
