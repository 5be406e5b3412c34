// The largest elements of each row, in order. The units are the rows.
#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "plugins/onednn/kernels/columns.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/ranking.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/simd/searches.h"

namespace nnsl::cpu {
namespace {

template <typename Value>
class TopK : public Kernel {
 protected:
  explicit TopK(const KernelSource& source)
      : type_(source.input().type),
        length_(source.input().shape.back()),
        count_(source.output().shape.back()) {
    traits_ = {.name = "top k",
               .units = source.input().shape.count() / length_,
               .access = {Access::kWhole},
               .cycles = static_cast<double>(source.input().shape.count()) +
                         8.0 * static_cast<double>(source.output().shape.count())};
  }

  const Value* Row(const Task& task, int64_t unit) const {
    return task.Input<Value>(0) + unit * length_;
  }

  // position_of(row, place) for the rows from the first of `units` on.
  template <typename PositionOf>
  void Store(const Task& task, Range units, const PositionOf& position_of) const {
    const Value* row = Row(task, units.begin);
    Value* values = task.Output<Value>() + units.begin * count_;
    int32_t* positions = task.Output<int32_t>(1) + units.begin * count_;
    const int64_t length = length_;
    const int64_t count = count_;
    for (int64_t i = 0; i < units.size(); ++i, row += length) {
      for (int64_t place = 0; place < count; ++place)
        *values++ = row[*positions++ = position_of(i, place)];
    }
  }

  Type type_;
  int64_t length_;
  int64_t count_;
};

// A vector ranks a row in each lane.
template <typename Value>
class TopKOfShortRows final : public TopK<Value> {
 public:
  explicit TopKOfShortRows(const KernelSource& source)
      : TopK<Value>(source), columns_(this->length_, sizeof(Value)) {
    this->ReserveScratch(columns_.bytes());
    orders_ = this->ReserveScratch(this->count_ * kVectorBytes);
    positions_ = this->ReserveScratch(this->count_ * columns_.pitch * sizeof(int32_t));
  }

  bool Run(const Task& task) const override {
    auto* positions = task.Scratch<int32_t>(positions_);
    const int64_t pitch = columns_.pitch;
    for (int64_t unit = task.units.begin; unit < task.units.end; unit += pitch) {
      const Range units = {unit, std::min(unit + pitch, task.units.end)};
      columns_.FromRows(this->Row(task, unit), units.size(), task.Scratch<void>());
      simd::RankColumns({this->type_, this->length_, units.size(), pitch, this->count_},
                        task.Scratch<void>(), task.Scratch<int32_t>(orders_), positions);
      this->Store(task, units,
                  [=](int64_t row, int64_t place) { return positions[place * pitch + row]; });
    }
    return true;
  }

 private:
  ColumnBatch columns_;
  size_t orders_;
  size_t positions_;
};

// Only those that beat a bar are looked at: the least of the best so far. A row is read backwards,
// so that an element which equals the bar has lost.
template <typename Value>
class TopKOfLongRows final : public TopK<Value> {
 public:
  explicit TopKOfLongRows(const KernelSource& source) : TopK<Value>(source) {
    this->ReserveScratch(2 * count_ * sizeof(Rank));
  }

  bool Run(const Task& task) const override {
    Rank* best = task.Scratch<Rank>();
    for (int64_t unit = task.units.begin; unit < task.units.end; ++unit) {
      const Value* row = this->Row(task, unit);
      count_ <= kMostInserted ? Insert(row, best) : Select(row, best);
      this->Store(task, {unit, unit + 1},
                  [=](int64_t, int64_t place) { return static_cast<int32_t>(TieOf(best[place])); });
    }
    return true;
  }

 private:
  using TopK<Value>::count_;
  using TopK<Value>::length_;

  static constexpr int64_t kMostInserted = 16;

  // Calls offer(position) for all before the last `count_` that may beat the bar, which it may
  // raise. The bar rises quickly at first, so the stretches that are searched at once grow.
  template <typename Offer>
  void ForEachContender(const Value* row, const Value& bar, const Offer& offer) const {
    constexpr int64_t kShortest = 64;
    int64_t end = length_ - count_;
    for (; end > 0 && (end % kShortest != 0 || IsNan(bar)); --end) {
      if (!(row[end - 1] <= bar)) offer(end - 1);
    }
    std::array<int32_t, simd::kMostToSearch + kVectorBytes> above;
    for (int64_t begin = 0; end > 0; end = begin) {
      const int64_t stretch = RoundUp(2 * (length_ - end), kShortest);
      begin = end - std::min({stretch, end, int64_t{simd::kMostToSearch}});
      const size_t count =
          simd::FindAbove(this->type_, row + begin, end - begin, &bar, above.data());
      for (const int32_t position : std::span(above).first(count)) offer(begin + position);
    }
  }

  static bool IsNan(Value value) { return std::isnan(static_cast<float>(value)); }

  // Keeps the best so far in order.
  void Insert(const Value* row, Rank* best) const {
    std::fill_n(best, count_, INT64_MIN);
    const auto insert = [&](int64_t at) {
      Rank rank = RankOf(row[at], at);
      for (Rank& held : std::span(best, count_)) {
        const Rank better = std::max(held, rank);
        rank = std::min(held, rank);
        held = better;
      }
    };
    for (int64_t at = length_ - count_; at < length_; ++at) insert(at);
    Value bar = row[TieOf(best[count_ - 1])];
    ForEachContender(row, bar, [&](int64_t at) {
      insert(at);
      bar = row[TieOf(best[count_ - 1])];
    });
  }

  // When it has gathered twice too many, it keeps the better half.
  void Select(const Value* row, Rank* best) const {
    int64_t held = 0;
    const auto trim = [&] {
      std::nth_element(best, best + count_ - 1, best + held, std::greater());
      held = count_;
      return row[TieOf(best[count_ - 1])];
    };
    for (int64_t at = length_ - count_; at < length_; ++at) best[held++] = RankOf(row[at], at);
    Value bar = trim();
    ForEachContender(row, bar, [&](int64_t at) {
      best[held++] = RankOf(row[at], at);
      if (held == 2 * count_) bar = trim();
    });
    trim();
    std::sort(best, best + count_, std::greater());
  }
};

template <typename Value>
KernelPointer MakeTopKOf(const KernelSource& source) {
  const Shape& shape = source.input().shape;
  const int64_t lanes = ThisMachine().lanes;
  if (shape.back() <= 64 * lanes && shape.count() >= shape.back() * lanes / 2)
    return std::make_unique<TopKOfShortRows<Value>>(source);
  return std::make_unique<TopKOfLongRows<Value>>(source);
}

}  // namespace

KernelPointer MakeTopK(const KernelSource& source) {
  switch (source.input().type) {
    case Type::kInt32:
      return MakeTopKOf<int32_t>(source);
    case Type::kInt8:
      return MakeTopKOf<int8_t>(source);
    case Type::kUint8:
      return MakeTopKOf<uint8_t>(source);
    default:
      return MakeTopKOf<float>(source);
  }
}

}  // namespace nnsl::cpu
