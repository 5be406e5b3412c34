#include "plugins/onednn/simd/depthwise_bytes.h"

#include <algorithm>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/depthwise_bytes.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/output_stage-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t kBlock = 4 * kLanes;
constexpr int kStepTaps = kPairsOnly ? 2 : 4;
constexpr int64_t kGroupLanes = kVectorsInGroup * kLanes;

// The lower or the upper halves of two vectors, element by element.
template <typename Tag, typename Vector>
HWY_INLINE Ints Zip(Tag tag, int half, Vector first, Vector second) {
  const auto a = hn::BitCast(tag, first);
  const auto b = hn::BitCast(tag, second);
  return hn::BitCast(kInt,
                     half == 0 ? hn::InterleaveLower(tag, a, b) : hn::InterleaveUpper(tag, a, b));
}

// The 16-bit sums of up to kStepsBetweenCarries steps of pairs.
class Digits {
 public:
  // `pairs` are the two vectors of a block's taps, side by side.
  HWY_INLINE void Add(bool first, const Ints* pairs, const int32_t* weights) {
    NNSL_UNROLL
    for (int v = 0; v < 4; ++v) {
      const auto product = ByteProducts::Pairs(pairs[v % 2], hn::Load(kInt, weights + v * kLanes));
      digits_[v] = first ? product : hn::Add(digits_[v], product);
      Pin(digits_[v]);
    }
  }

  HWY_INLINE void Carry(Ints (&sums)[4]) const {
    NNSL_UNROLL
    for (int v = 0; v < 4; ++v) {
      const Ints both = Zip(kShort, v % 2, digits_[v / 2], digits_[2 + v / 2]);
      sums[v] = hn::Add(
          sums[v], hn::WidenMulPairwiseAdd(kInt, hn::BitCast(kShort, both),
                                           hn::BitCast(kShort, hn::Set(kInt, kRadix << 16 | 1))));
    }
  }

 private:
  hn::Vec<decltype(kShort)> digits_[4];
};

[[maybe_unused]] HWY_INLINE void AddPairs(const uint8_t* const* taps, int64_t at,
                                          const int32_t* weights, int64_t steps, Ints (&sums)[4]) {
  Digits digits;
  NNSL_UNROLL
  for (int step = 0; step < kStepsBetweenCarries; ++step, taps += 2, weights += kGroupLanes) {
    if (step > 0 && step == steps) break;
    Bytes first = hn::LoadU(kByte, taps[0] + at);
    Bytes second = hn::LoadU(kByte, taps[1] + at);
    Pin(first, second);
    const Ints pairs[] = {Zip(kByte, 0, first, second), Zip(kByte, 1, first, second)};
    digits.Add(step == 0, pairs, weights);
  }
  digits.Carry(sums);
}

// Four taps of each byte of a block, in one lane.
struct Quads {
  Ints lanes[4];

  static HWY_INLINE Quads Of(Bytes a, Bytes b, Bytes c, Bytes d) {
    Pin(a, b);
    Quads quads;
    NNSL_UNROLL
    for (int v = 0; v < 4; ++v)
      quads.lanes[v] = Zip(kShort, v % 2, Zip(kByte, v / 2, a, b), Zip(kByte, v / 2, c, d));
    return quads;
  }

  static HWY_INLINE Quads Load(const int32_t* group) {
    return {{hn::Load(kInt, group), hn::Load(kInt, group + kLanes),
             hn::Load(kInt, group + 2 * kLanes), hn::Load(kInt, group + 3 * kLanes)}};
  }

  HWY_INLINE void AddProducts(const Quads& weights, Ints (&sums)[4]) const {
    NNSL_UNROLL
    for (int v = 0; v < 4; ++v) sums[v] = ByteProducts::MulAdd(lanes[v], weights.lanes[v], sums[v]);
  }
};

// Where a block lies, and what is done with its sums.
struct Block {
  int64_t at;  // Behind each tap.
  int64_t index;
  const int32_t* header;
  uint8_t* output;
  int64_t row_pitch;
  bool half;  // No more than half of its bytes are outputs.
  const ByteScaler& scale;
  const ByteBounds& clamp;

  HWY_INLINE const int32_t* Step(int64_t step) const {
    return header + (kHeaderGroups + step) * kGroupLanes;
  }

  // Narrowing puts the sums back into the order that they had before they were interleaved.
  HWY_INLINE void Store(Ints (&sums)[4]) const {
    const Quads factors = Quads::Load(header + kGroupLanes);
    NNSL_UNROLL
    for (int v = 0; v < 4; ++v) sums[v] = scale(sums[v], hn::BitCast(kFloat, factors.lanes[v]));
    hn::StoreU(clamp(NarrowInBlocks(sums[0], sums[1], sums[2], sums[3])), kByte, output);
  }
};

// Computes a block of one row.
class AnyWindow {
 public:
  static constexpr int kSpread = 1;

  explicit HWY_INLINE AnyWindow(const ByteRows& rows) : steps_(rows.steps), taps_(rows.scratch) {}

  HWY_INLINE void TakeTaps(const uint8_t* const* inputs, const Tap*& tap) {
    for (int64_t i = 0; i < steps_ * kStepTaps; ++i, ++tap)
      taps_[i] = inputs[tap->row] + tap->offset;
  }

  HWY_INLINE void Convolve(Block block) const {
    constexpr int kAtOnce = kPairsOnly ? kStepsBetweenCarries : 1;
    Hide(block.at);
    Quads sums = Quads::Load(block.header);
    _Pragma("GCC unroll 3") for (int64_t step = 0; step < steps_; step += kAtOnce) {
      const uint8_t* const* taps = taps_ + step * kStepTaps;
      if constexpr (kPairsOnly) {
        AddPairs(taps, block.at, block.Step(step), steps_ - step, sums.lanes);
      } else {
        const auto load = [&](int i)
                              NNSL_INLINE_LAMBDA { return hn::LoadU(kByte, taps[i] + block.at); };
        Quads::Of(load(0), load(1), load(2), load(3))
            .AddProducts(Quads::Load(block.Step(step)), sums.lanes);
      }
    }
    block.Store(sums.lanes);
  }

 private:
  int64_t steps_;
  const uint8_t** taps_;
};

// How a block takes every second pixel of two vectors.
enum class Picking { kNone, kHalves, kLanes };

// Computes a block of every row, from the top down.
template <int kSize, int kStride, Picking kPicking = Picking::kNone>
class SlidingWindow {
 public:
  // The bytes of input that a block which spans pixels moves on by, for each byte of output.
  static constexpr int kSpread = kPicking == Picking::kNone ? 1 : 2;

  explicit HWY_INLINE SlidingWindow(const ByteRows& rows) : slide_(rows.slide) {
    const Ints lane = hn::Iota(kInt, 0);
    const Ints pixel = hn::And(lane, hn::Set(kInt, static_cast<int32_t>(-rows.channels / 4)));
    if (kPicking == Picking::kLanes) picks_ = hn::IndicesFromVec(kInt, hn::Add(lane, pixel));
  }

  HWY_INLINE void TakeTaps(const uint8_t* const* inputs, const Tap*& tap) {
    NNSL_UNROLL
    for (int k = 0; k < kSize; ++k, ++tap) {
      columns_[k] = inputs + tap->row;
      offsets_[k] = tap->offset;
    }
  }

  HWY_INLINE void Convolve(const Block& block) const {
    if constexpr (kSize == 3 && !kPairsOnly) {
      if (slide_.doubled[block.index] != 0) return Descend<true>(block);
    }
    Descend<false>(block);
  }

 private:
  // With pairs, `first` is the first two taps side by side, and then the last beside the one above.
  struct Line {
    Quads first;
    Bytes last;
  };

  HWY_INLINE Bytes LoadTap(const uint8_t* from, bool half) const {
    if constexpr (kPicking == Picking::kNone) return hn::LoadU(kByte, from);
    const uint8_t* next = from + (half ? 0 : kBlock);
    if constexpr (kPicking == Picking::kHalves) {
      constexpr hn::Half<decltype(kByte)> kHalf;
      return hn::Combine(kByte, hn::LoadU(kHalf, next), hn::LoadU(kHalf, from));
    }
    return hn::BitCast(kByte,
                       hn::TwoTablesLookupLanes(kInt, hn::BitCast(kInt, hn::LoadU(kByte, from)),
                                                hn::BitCast(kInt, hn::LoadU(kByte, next)), picks_));
  }

  static HWY_INLINE Line Interleave(Bytes (&taps)[kSize], Bytes above) {
    if constexpr (!kPairsOnly)
      return {Quads::Of(taps[0], taps[1], taps[2], taps[std::min(kSize - 1, 3)]), taps[kSize - 1]};
    Pin(taps[0], taps[1]);
    return {{Zip(kByte, 0, taps[0], taps[1]), Zip(kByte, 1, taps[0], taps[1]),
             Zip(kByte, 0, above, taps[2]), Zip(kByte, 1, above, taps[2])},
            taps[2]};
  }

  template <bool kDoubled>
  HWY_INLINE void Descend(Block block) const {
    int64_t offsets[kSize];
    NNSL_UNROLL
    for (int k = 0; k < kSize; ++k) Hide(offsets[k] = offsets_[k] + block.at);
    Bytes above = hn::Zero(kByte);
    const auto load_line = [&](int64_t row) NNSL_INLINE_LAMBDA {
      Bytes taps[kSize];
      NNSL_UNROLL
      for (int k = 0; k < kSize; ++k) taps[k] = LoadTap(columns_[k][row] + offsets[k], block.half);
      const Line line = Interleave(taps, above);
      above = line.last;
      return line;
    };
    // With dot products, those of a small window fit the registers beside its lines.
    Quads held[3];
    NNSL_UNROLL
    for (int k = 0; k < 3; ++k) held[k] = Quads::Load(block.Step(k));

    Line lines[kSize];
    NNSL_UNROLL
    for (int k = kStride; k < kSize; ++k) lines[k] = load_line(k - kStride);
    for (int64_t top = 0, end = slide_.rows * kStride; top != end; top += kStride) {
      Hide(block.header);
      Quads sums = Quads::Load(block.header);
      Digits digits;
      NNSL_UNROLL
      for (int k = 0; k < kSize; ++k) {
        lines[k] = k + kStride < kSize ? lines[(k + kStride) % kSize] : load_line(top + k);
        const Quads& taps = lines[k].first;
        if constexpr (kPairsOnly) {
          digits.Add(k == 0, taps.lanes, block.Step(k));
          if (k > 0) digits.Add(false, taps.lanes + 2, block.Step(2 + k));
        } else {
          taps.AddProducts(kSize == 3 ? held[k % 3] : Quads::Load(block.Step(k)), sums.lanes);
          if (kDoubled) taps.AddProducts(Quads::Load(block.Step(kSize + k)), sums.lanes);
        }
      }
      if constexpr (kPairsOnly) {
        sums = Quads::Load(block.header);
        digits.Carry(sums.lanes);
      } else if constexpr (kSize == 5) {
        Quads::Of(lines[0].last, lines[1].last, lines[2].last, lines[3].last)
            .AddProducts(Quads::Load(block.Step(5)), sums.lanes);
        const Bytes corner = lines[4].last;
        Quads::Of(corner, corner, corner, corner)
            .AddProducts(Quads::Load(block.Step(6)), sums.lanes);
      }
      block.Store(sums.lanes);
      block.output += block.row_pitch;
    }
  }

  Slide slide_;
  const uint8_t* const* columns_[kSize];
  int64_t offsets_[kSize];
  decltype(hn::IndicesFromVec(kInt, Ints())) picks_ = {};
};

template <typename Window>
HWY_NOINLINE void ConvolveSlab(const ByteRows& rows, int64_t first_block, int64_t end_block) {
  const int64_t block_lanes = (kHeaderGroups + rows.steps) * kGroupLanes;
  const auto* const weights = reinterpret_cast<const int32_t*>(rows.weights);
  const int64_t channel = first_block * kBlock;
  const int64_t pitch = rows.destination.output_pitch;
  const bool dense = pitch == rows.channels && end_block - first_block == rows.blocks;
  const bool may_span = dense && rows.blocks * kBlock % pitch == 0;
  const ByteScaler scale(*rows.destination.stage);
  const ByteBounds clamp(*rows.destination.stage);

  uint8_t* output = static_cast<uint8_t*>(rows.destination.output) + channel;
  const uint8_t* const room_end = output + rows.room;
  const Tap* tap = rows.taps;
  HWY_ALIGN uint8_t aside[kMostSlidingRows * kBlock];  // For a block that has too little room.
  Window window(rows);
  for (const Stretch stretch : rows.stretches) {
    window.TakeTaps(rows.inputs, tap);
    const int64_t pixels =
        may_span && stretch.input_step == pitch * Window::kSpread ? stretch.outputs : 1;
    const int64_t length =
        pixels > 1 ? pixels * pitch : std::min(end_block * kBlock, rows.channels) - channel;
    for (int64_t x = 0, at = channel; x < stretch.outputs; x += pixels, at += stretch.input_step) {
      const int64_t room = dense ? room_end - output : length;
      for (int64_t i = 0, index = first_block; i < length; i += kBlock) {
        const bool fits = HWY_LIKELY(room - i >= kBlock);
        window.Convolve({at + i * Window::kSpread, index, weights + index * block_lanes,
                         fits ? output + i : aside, fits ? rows.slide.row_pitch : kBlock,
                         2 * (length - i) <= kBlock, scale, clamp});
        for (int64_t y = 0; !fits && y < rows.slide.rows; ++y) {
          StorePart(hn::Load(kByte, aside + y * kBlock), output + i + y * rows.slide.row_pitch,
                    room - i);
        }
        if (++index == end_block) index = first_block;
      }
      output += pixels * pitch;
    }
  }
}

using SlabFunction = void (*)(const ByteRows&, int64_t, int64_t);

SlabFunction ChooseSlabFunction(const ByteRows& rows) {
  const bool strided = rows.slide.stride == 2;
  if (rows.slide.picks) {
    return rows.channels == kBlock / 2 ? &ConvolveSlab<SlidingWindow<3, 2, Picking::kHalves>>
                                       : &ConvolveSlab<SlidingWindow<3, 2, Picking::kLanes>>;
  }
  if (rows.slide.size == 3)
    return strided ? &ConvolveSlab<SlidingWindow<3, 2>> : &ConvolveSlab<SlidingWindow<3, 1>>;
  if constexpr (!kPairsOnly) {
    if (rows.slide.size == 5)
      return strided ? &ConvolveSlab<SlidingWindow<5, 2>> : &ConvolveSlab<SlidingWindow<5, 1>>;
  }
  return &ConvolveSlab<AnyWindow>;
}

}  // namespace

void ConvolveBytes(const ByteRows& rows) {
  const auto convolve = ChooseSlabFunction(rows);
  for (int64_t first = 0; first < rows.blocks; first += rows.slab_blocks)
    convolve(rows, first, std::min(first + rows.slab_blocks, rows.blocks));
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(ConvolveBytes);

void ConvolveByteRows(const ByteRows& rows) { HWY_DYNAMIC_DISPATCH(ConvolveBytes)(rows); }

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
