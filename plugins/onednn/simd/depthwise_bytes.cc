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

// The bytes at `at` from two taps, side by side.
HWY_INLINE void LoadPair(const uint8_t* const* taps, int64_t at, Ints (&pairs)[2]) {
  Bytes first = hn::LoadU(kByte, taps[0] + at);
  Bytes second = hn::LoadU(kByte, taps[1] + at);
  Pin(first, second);
  pairs[0] = Zip(kByte, 0, first, second);
  pairs[1] = Zip(kByte, 1, first, second);
}

// Adds from one to kStepsBetweenCarries steps of pairs.
HWY_INLINE void AddPairs(const uint8_t* const* taps, int64_t at, const int32_t* weights,
                         int64_t steps, Ints (&sums)[4]) {
  hn::Vec<decltype(kShort)> digits[4];
  NNSL_UNROLL
  for (int step = 0; step < kStepsBetweenCarries; ++step, taps += 2, weights += kGroupLanes) {
    if (step > 0 && step == steps) break;
    Ints pairs[2];
    LoadPair(taps, at, pairs);
    NNSL_UNROLL
    for (int v = 0; v < 4; ++v) {
      const auto product = ByteProducts::Pairs(pairs[v % 2], hn::Load(kInt, weights + v * kLanes));
      digits[v] = step == 0 ? product : hn::Add(digits[v], product);
      Pin(digits[v]);
    }
  }
  NNSL_UNROLL
  for (int v = 0; v < 4; ++v) {
    sums[v] = WordProducts::MulAdd(Zip(kShort, v % 2, digits[v / 2], digits[2 + v / 2]),
                                   hn::Set(kInt, kRadix << 16 | 1), sums[v]);
  }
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
  int64_t count;  // The bytes that may be stored, if they are fewer than all.
  bool half;      // No more than half of its bytes are outputs.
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
    const Bytes bytes = clamp(NarrowInBlocks(sums[0], sums[1], sums[2], sums[3]));
    if (HWY_LIKELY(count >= kBlock)) return hn::StoreU(bytes, kByte, output);
    StorePart(bytes, output, count);
  }
};

// Computes a block of one row. kSteps is the number of steps, or 0 for any.
template <int kSteps>
class AnyWindow {
 public:
  static constexpr int kSpread = 1;

  explicit HWY_INLINE AnyWindow(const ByteRows& rows)
      : steps_(kSteps > 0 ? kSteps : rows.steps), many_(rows.scratch) {}

  HWY_INLINE void TakeTaps(const uint8_t* const* inputs, const Tap*& tap) {
    _Pragma("GCC unroll 12") for (int64_t i = 0; i < steps_ * kStepTaps; ++i, ++tap) {
      const uint8_t* pointer = inputs[tap->row] + tap->offset;
      Hide(pointer);
      (kSteps > 0 ? few_ : many_)[i] = pointer;
    }
  }

  HWY_INLINE void Convolve(Block block) const {
    constexpr int kAtOnce = kPairsOnly ? kStepsBetweenCarries : 1;
    Hide(block.at);
    Quads sums = Quads::Load(block.header);
    _Pragma("GCC unroll 3") for (int64_t step = 0; step < steps_; step += kAtOnce) {
      const uint8_t* const* taps = (kSteps > 0 ? few_ : many_) + step * kStepTaps;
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
  const uint8_t* few_[std::max(kSteps * kStepTaps, 1)];
  const uint8_t** many_;
};

// Computes a block of every row, from the top down.
template <int kSize, int kStride, bool kPicks = false>
class SlidingWindow {
 public:
  // The bytes of input that a block which spans pixels moves on by, for each byte of output.
  static constexpr int kSpread = kPicks ? 2 : 1;

  explicit HWY_INLINE SlidingWindow(const ByteRows& rows) : slide_(rows.slide) {
    const Ints lane = hn::Iota(kInt, 0);
    const Ints pixel = hn::And(lane, hn::Set(kInt, static_cast<int32_t>(-rows.channels / 4)));
    if (kPicks) picks_ = hn::IndicesFromVec(kInt, hn::Add(lane, pixel));
  }

  HWY_INLINE void TakeTaps(const uint8_t* const* inputs, const Tap*& tap) {
    NNSL_UNROLL
    for (int k = 0; k < kSize; ++k, ++tap) {
      columns_[k] = inputs + tap->row;
      offsets_[k] = tap->offset;
    }
  }

  HWY_INLINE void Convolve(const Block& block) const {
    if (kSize == 3 && slide_.doubled[block.index] != 0) return Descend<kSize == 3>(block);
    Descend<false>(block);
  }

 private:
  static constexpr int kSteps = SlidingSteps(kSize);

  struct Line {
    Quads first;
    Bytes last;
  };

  HWY_INLINE Bytes LoadTap(const uint8_t* from, bool half) const {
    const Bytes first = hn::LoadU(kByte, from);
    if constexpr (!kPicks) return first;
    const Bytes second = hn::LoadU(kByte, from + (half ? 0 : kBlock));
    return hn::BitCast(kByte, hn::TwoTablesLookupLanes(kInt, hn::BitCast(kInt, first),
                                                       hn::BitCast(kInt, second), picks_));
  }

  template <bool kDoubled>
  HWY_INLINE void Descend(Block block) const {
    int64_t offsets[kSize];
    NNSL_UNROLL
    for (int k = 0; k < kSize; ++k) Hide(offsets[k] = offsets_[k] + block.at);
    const auto load_line = [&](int64_t row) NNSL_INLINE_LAMBDA {
      Bytes taps[kSize];
      NNSL_UNROLL
      for (int k = 0; k < kSize; ++k) taps[k] = LoadTap(columns_[k][row] + offsets[k], block.half);
      return Line{Quads::Of(taps[0], taps[1], taps[2], taps[std::min(kSize - 1, 3)]),
                  taps[kSize - 1]};
    };
    // Those of a small window fit the registers beside its lines.
    Quads held[3];
    NNSL_UNROLL
    for (int k = 0; k < 3; ++k) held[k] = Quads::Load(block.Step(k));

    Line lines[kSize];
    NNSL_UNROLL
    for (int k = kStride; k < kSize; ++k) lines[k] = load_line(k - kStride);
    for (int64_t top = 0, end = slide_.rows * kStride;;) {
      // After this many rows each line is back in its registers, so none has to move.
      NNSL_UNROLL
      for (int turn = 0; turn < kSize; ++turn) {
        Quads sums = Quads::Load(block.header);
        NNSL_UNROLL
        for (int k = 0; k < kSize; ++k) {
          lines[k] = k + kStride < kSize ? lines[(k + kStride) % kSize] : load_line(top + k);
          lines[k].first.AddProducts(kSize == 3 ? held[k % 3] : Quads::Load(block.Step(k)),
                                     sums.lanes);
          if (kDoubled) lines[k].first.AddProducts(Quads::Load(block.Step(kSteps + k)), sums.lanes);
        }
        if constexpr (kSize == 5) {
          Quads::Of(lines[0].last, lines[1].last, lines[2].last, lines[3].last)
              .AddProducts(Quads::Load(block.Step(5)), sums.lanes);
          const Bytes corner = lines[4].last;
          Quads::Of(corner, corner, corner, corner)
              .AddProducts(Quads::Load(block.Step(6)), sums.lanes);
        }
        block.Store(sums.lanes);
        block.output += slide_.row_pitch;
        if ((top += kStride) == end) return;
      }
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
        window.Convolve({at + i * Window::kSpread, index, weights + index * block_lanes, output + i,
                         room - i, 2 * (length - i) <= kBlock, scale, clamp});
        if (++index == end_block) index = first_block;
      }
      output += pixels * pitch;
    }
  }
}

using SlabFunction = void (*)(const ByteRows&, int64_t, int64_t);

SlabFunction ChooseSlabFunction(const ByteRows& rows) {
  if constexpr (kPairsOnly) {
    constexpr int kStepsOf3x3 = 5;
    if (rows.steps == kStepsOf3x3) return &ConvolveSlab<AnyWindow<kStepsOf3x3>>;
  } else {
    const bool strided = rows.slide.stride == 2;
    if (rows.slide.picks) return &ConvolveSlab<SlidingWindow<3, 2, true>>;
    if (rows.slide.size == 3)
      return strided ? &ConvolveSlab<SlidingWindow<3, 2>> : &ConvolveSlab<SlidingWindow<3, 1>>;
    if (rows.slide.size == 5)
      return strided ? &ConvolveSlab<SlidingWindow<5, 2>> : &ConvolveSlab<SlidingWindow<5, 1>>;
  }
  return &ConvolveSlab<AnyWindow<0>>;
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
