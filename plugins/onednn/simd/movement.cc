#include "plugins/onednn/simd/movement.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/movement.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// From these sizes on the C library is quicker, since its stores need not first fetch what they
// replace, unless that is in the cache already.
constexpr int64_t kLongCopyBytes = 8192;
constexpr int64_t kLongFillItems = 1024;

// Calls body(first) for pieces of kWidth that cover [begin, end), which is at least that long. The
// last may overlap the one before.
template <int64_t kWidth, typename Body>
HWY_INLINE void ForEachPiece(int64_t begin, int64_t end, const Body& body) {
  for (int64_t first = begin; first < end; first += kWidth) body(std::min(first, end - kWidth));
}

// The bytes from there to the next address that is aligned to a vector: from 1 to a whole one.
HWY_INLINE int64_t ToNextVector(const uint8_t* at) {
  return static_cast<int64_t>(sizeof(Bytes) - reinterpret_cast<uintptr_t>(at) % sizeof(Bytes));
}

// ---- One item at a time -------------------------------------------------------------------------

template <size_t kBytes>
struct MoveExactly {
  HWY_INLINE void operator()(const uint8_t* from, uint8_t* to) const {
    std::memcpy(to, from, kBytes);
  }
};

// An item of up to two pieces, which overlap.
template <size_t kPiece>
struct MoveEnds {
  HWY_INLINE void operator()(const uint8_t* from, uint8_t* to) const {
    std::memcpy(to, from, kPiece);
    std::memcpy(to + bytes - kPiece, from + bytes - kPiece, kPiece);
  }
  int64_t bytes;
};

// Between the first vector and the last, no store spans two cache lines.
struct MoveVectors {
  HWY_INLINE void operator()(const uint8_t* from, uint8_t* to) const {
    constexpr int64_t kWidth = 4 * kLanes;
    const auto move = [&](int64_t i) NNSL_INLINE_LAMBDA {
      hn::StoreU(hn::LoadU(kByte, from + i), kByte, to + i);
    };
    const int64_t last = bytes - kWidth;
    move(0);
    for (int64_t i = ToNextVector(to); i < last; i += kWidth) move(i);
    move(last);
  }
  int64_t bytes;
};

struct MoveLong {
  HWY_INLINE void operator()(const uint8_t* from, uint8_t* to) const {
    std::memcpy(to, from, bytes);
  }
  int64_t bytes;
};

// Calls body(move), where move(from, to) copies one item without asking for its size.
template <typename Body>
HWY_INLINE void WithMover(int64_t bytes, bool is_cached, const Body& body) {
  if (bytes == 1) return body(MoveExactly<1>());
  if (bytes == 2) return body(MoveExactly<2>());
  if (bytes == 4) return body(MoveExactly<4>());
  if (bytes == 8) return body(MoveExactly<8>());
  if (bytes < 4) return body(MoveEnds<2>{bytes});
  if (bytes < 8) return body(MoveEnds<4>{bytes});
  if (bytes == 16) return body(MoveExactly<16>());
  if (bytes < 16) return body(MoveEnds<8>{bytes});
  if (bytes <= 32) return body(MoveEnds<16>{bytes});
  if (bytes <= 64) return body(MoveEnds<32>{bytes});
  if (bytes > kLongCopyBytes && !is_cached) return body(MoveLong{bytes});
  body(MoveVectors{bytes});
}

// Loops work on a copy, which no store can be taken to change. It is made field by field: a wide
// load of fields that were just stored would wait for every store before them to reach the cache.
HWY_INLINE Plane Copied(const Plane& plane) {
  return {plane.bytes,
          plane.rows,
          plane.columns,
          {plane.from.row, plane.from.column},
          {plane.to.row, plane.to.column},
          plane.is_cached};
}

HWY_INLINE Plane Turned(const Plane& plane) {
  return {plane.bytes,
          plane.columns,
          plane.rows,
          {plane.from.column, plane.from.row},
          {plane.to.column, plane.to.row},
          plane.is_cached};
}

void MoveItems(const Plane& shared, const uint8_t* from, uint8_t* to) {
  const Plane plane = Copied(shared);
  WithMover(plane.bytes, plane.is_cached, [&](const auto move) NNSL_INLINE_LAMBDA {
    for (int64_t row = 0; row < plane.rows; ++row) {
      const uint8_t* source = from + row * plane.from.row;
      uint8_t* target = to + row * plane.to.row;
#pragma GCC unroll 4
      for (int64_t column = 0; column < plane.columns; ++column) {
        move(source + column * plane.from.column, target + column * plane.to.column);
      }
    }
  });
}

// Items of an odd size move as the next power of two, where the next item overwrites the excess and
// the source is sure to have it.
bool MoveItemsWithExcess(const Plane& plane, const uint8_t* from, uint8_t* to) {
  const auto size = static_cast<uint64_t>(plane.bytes);
  if (size > 16 || std::has_single_bit(size) || plane.columns < 8 ||
      plane.to.column != plane.bytes || plane.from.column < plane.bytes) {
    return false;
  }
  Plane most = Copied(plane);
  most.bytes = static_cast<int64_t>(std::bit_ceil(size));
  --most.columns;
  MoveItems(most, from, to);
  Plane last = Turned(plane);
  last.rows = 1;
  MoveItems(last, from + most.columns * plane.from.column, to + most.columns * plane.to.column);
  return true;
}

// Short rows of small items go column by column, in bands that stay in the cache.
void MoveItemsInBestOrder(const Plane& plane, const uint8_t* from, uint8_t* to) {
  constexpr int64_t kBand = 128;
  if (plane.columns >= std::min<int64_t>(plane.rows, 8) || plane.bytes > 64) {
    return MoveItems(plane, from, to);
  }
  Plane band = Turned(plane);
  for (int64_t row = 0; row < plane.rows; row += kBand) {
    band.columns = std::min(kBand, plane.rows - row);
    MoveItems(band, from + row * plane.from.row, to + row * plane.to.row);
  }
}

// ---- Items that are lanes, and consecutive in the target ----------------------------------------

template <typename Tag>
HWY_INLINE auto LoadAt(Tag tag, const uint8_t* from) {
  return hn::BitCast(tag, hn::LoadU(hn::Repartition<uint8_t, Tag>(), from));
}

template <typename Vector>
HWY_INLINE void StoreAt(Vector lanes, uint8_t* to) {
  constexpr hn::Repartition<uint8_t, hn::DFromV<Vector>> kTag;
  hn::StoreU(hn::BitCast(kTag, lanes), kTag, to);
}

// Calls `body` with the widest tag that has at most that many lanes. False if it would have fewer
// than four.
template <typename Tag, typename Body>
HWY_INLINE bool WithFittingTag(Tag tag, int64_t lanes, const Body& body) {
  if (std::cmp_greater_equal(lanes, hn::MaxLanes(tag))) {
    body(tag);
    return true;
  }
  if constexpr (hn::MaxLanes(Tag()) > 4) return WithFittingTag(hn::Half<Tag>(), lanes, body);
  return false;
}

template <typename Tag>
void RepeatEach(Tag tag, const Plane& shared, const uint8_t* from, uint8_t* to) {
  const Plane plane = Copied(shared);
  for (int64_t row = 0; row < plane.rows; ++row, from += plane.from.row, to += plane.to.row) {
    hn::TFromD<Tag> item;
    std::memcpy(&item, from, sizeof item);
    if (plane.columns > kLongFillItems && item == 0 && !plane.is_cached) {
      std::memset(to, 0, plane.columns * sizeof item);
      continue;
    }
    ForEachPiece<hn::MaxLanes(Tag())>(0, plane.columns, [&](int64_t i) NNSL_INLINE_LAMBDA {
      StoreAt(hn::Set(tag, item), to + i * sizeof item);
    });
  }
}

// The processor does not foresee loads that descend. What comes soon is in a later row if rows are
// short, and otherwise further down.
template <typename Tag>
void ReverseRows(Tag tag, const Plane& shared, const uint8_t* from, uint8_t* to) {
  const Plane plane = Copied(shared);
  constexpr int64_t kWidth = hn::MaxLanes(Tag());
  constexpr int64_t kBytes = sizeof(hn::TFromD<Tag>);
  const int64_t ahead = plane.columns * kBytes > 2048 ? -512 : 2048;
  const int64_t last = plane.columns - kWidth;
  for (int64_t row = 0; row < plane.rows; ++row, from += plane.from.row, to += plane.to.row) {
    const auto reverse = [&](int64_t i) NNSL_INLINE_LAMBDA {
      const uint8_t* source = from - (i + kWidth - 1) * kBytes;
      if constexpr (kWidth == hn::MaxLanes(hn::ScalableTag<hn::TFromD<Tag>>()))
        __builtin_prefetch(source + ahead);
      StoreAt(hn::Reverse(tag, LoadAt(tag, source)), to + i * kBytes);
    };
    for (int64_t i = 0; i < last; i += kWidth) reverse(i);
    reverse(last);
  }
}

// A vector whose 16-byte blocks lie `stride` apart.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadBlocks(Tag tag, const uint8_t* from, int64_t stride) {
  constexpr int64_t kBlocks = hn::MaxLanes(Tag()) * sizeof(hn::TFromD<Tag>) / 16;
  if constexpr (kBlocks <= 1) {
    return LoadAt(tag, from);
  } else {
    constexpr hn::Half<Tag> kHalf;
    return hn::Combine(tag, LoadBlocks(kHalf, from + kBlocks / 2 * stride, stride),
                       LoadBlocks(kHalf, from, stride));
  }
}

// The rows of the target that are transposed at once.
template <typename Tag>
constexpr int kSideOf = std::min<int>(hn::MaxLanes(Tag()), 16 / sizeof(hn::TFromD<Tag>));

// Shuffles are cheap only within a block, so each block of a vector is loaded from a small square
// of its own. Interleaving row i with the one half that square away, log2(side) times over,
// transposes it. Only the first `stored` rows are kept.
template <typename Tag>
HWY_INLINE void TransposeSquares(Tag tag, const uint8_t* from, int64_t from_stride, uint8_t* to,
                                 int64_t to_stride, int64_t stored = kSideOf<Tag>) {
  constexpr int kSide = kSideOf<Tag>;
  constexpr int kRounds = hwy::CeilLog2(kSide);
  hn::Vec<Tag> rows[kSide];
  NNSL_UNROLL
  for (int i = 0; i < kSide; ++i) {
    rows[i] = LoadBlocks(tag, from + i * from_stride, kSide * from_stride);
  }
  NNSL_UNROLL
  for (int round = 0; round < kRounds; ++round) {
    hn::Vec<Tag> mixed[kSide];
    NNSL_UNROLL
    for (int i = 0; i < kSide; i += 2) {
      mixed[i] = hn::InterleaveLower(tag, rows[i / 2], rows[(i + kSide) / 2]);
      mixed[i + 1] = hn::InterleaveUpper(tag, rows[i / 2], rows[(i + kSide) / 2]);
    }
    NNSL_UNROLL
    for (int i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
  NNSL_UNROLL
  for (int i = 0; i < kSide; ++i) {
    if (i < stored) StoreAt(rows[i], to + i * to_stride);
  }
}

// Fewer rows of bytes than a block has. Each column is read as a whole block all the same, except
// for the last few, which have too little behind them.
bool TransposeFewRows(const Plane& shared, const uint8_t* from, uint8_t* to) {
  const Plane plane = Copied(shared);
  constexpr int64_t kLast = 3;
  if (plane.rows < 5 || plane.rows >= 16 || plane.columns < 16 + kLast || plane.from.row != 1 ||
      plane.from.column < plane.rows || plane.to.column != 1) {
    return false;
  }
  const int64_t most = plane.columns - kLast;
  WithFittingTag(hn::CappedTag<uint8_t, 32>(), most, [&]<typename Tag>(Tag tag) {
    ForEachPiece<hn::MaxLanes(Tag())>(0, most, [&](int64_t x) NNSL_INLINE_LAMBDA {
      TransposeSquares(tag, from + x * plane.from.column, plane.from.column, to + x, plane.to.row,
                       plane.rows);
    });
  });
  Plane last = Turned(plane);
  last.rows = kLast;
  MoveItems(last, from + most * plane.from.column, to + most);
  return true;
}

// In strips of columns and bands of rows, so that each cache line on either side is used up while
// it is near.
template <typename Tag>
void Transpose(Tag tag, const Plane& shared, const uint8_t* from, uint8_t* to) {
  const Plane plane = Copied(shared);
  constexpr int64_t kBytes = sizeof(hn::TFromD<Tag>);
  constexpr int64_t kStrip = 64;
  constexpr int64_t kBand = 16;
  for (int64_t left = 0; left < plane.columns; left += kStrip) {
    const int64_t right = std::min(left + kStrip, plane.columns);
    for (int64_t top = 0; top < plane.rows; top += kBand) {
      const int64_t bottom = std::min(top + kBand, plane.rows);
      ForEachPiece<hn::MaxLanes(Tag())>(left, right, [&](int64_t x) NNSL_INLINE_LAMBDA {
        ForEachPiece<kSideOf<Tag>>(top, bottom, [&](int64_t y) NNSL_INLINE_LAMBDA {
          TransposeSquares(tag, from + x * plane.from.column + y * kBytes, plane.from.column,
                           to + y * plane.to.row + x * kBytes, plane.to.row);
        });
      });
    }
  }
}

// Transpositions with two, three or four channels on one side, where they lie interleaved.
template <typename Lane>
bool TransposeChannels(const Plane& shared, const uint8_t* from, uint8_t* to) {
  const Plane plane = Copied(shared);
  constexpr hn::CappedTag<Lane, 16> kTag;
  constexpr int64_t kWidth = hn::MaxLanes(kTag);
  constexpr int64_t kBytes = sizeof(Lane);
  if (plane.columns <= 4 && plane.rows >= kWidth && plane.to.row == plane.columns * kBytes) {
    ForEachPiece<kWidth>(0, plane.rows, [&](int64_t y) NNSL_INLINE_LAMBDA {
      const auto at = [&](int x) NNSL_INLINE_LAMBDA {
        return LoadAt(kTag, from + x * plane.from.column + y * kBytes);
      };
      auto* target = reinterpret_cast<Lane*>(to + y * plane.to.row);
      if (plane.columns == 2) return hn::StoreInterleaved2(at(0), at(1), kTag, target);
      if (plane.columns == 3) return hn::StoreInterleaved3(at(0), at(1), at(2), kTag, target);
      hn::StoreInterleaved4(at(0), at(1), at(2), at(3), kTag, target);
    });
    return true;
  }
  if (plane.rows < 2 || plane.rows > 4 || plane.columns < kWidth ||
      plane.from.column != plane.rows * kBytes) {
    return false;
  }
  ForEachPiece<kWidth>(0, plane.columns, [&](int64_t x) NNSL_INLINE_LAMBDA {
    const auto* source = reinterpret_cast<const Lane*>(from + x * plane.from.column);
    const auto store = [&](auto... rows) NNSL_INLINE_LAMBDA {
      int64_t y = 0;
      (StoreAt(rows, to + y++ * plane.to.row + x * kBytes), ...);
    };
    hn::Vec<decltype(kTag)> a, b, c, d;
    if (plane.rows == 2) {
      hn::LoadInterleaved2(kTag, source, a, b);
      store(a, b);
    } else if (plane.rows == 3) {
      hn::LoadInterleaved3(kTag, source, a, b, c);
      store(a, b, c);
    } else {
      hn::LoadInterleaved4(kTag, source, a, b, c, d);
      store(a, b, c, d);
    }
  });
  return true;
}

// Eight rows of bytes are four rows of their pairs.
bool InterleaveEightRows(const Plane& shared, const uint8_t* from, uint8_t* to) {
  const Plane plane = Copied(shared);
  constexpr hn::Full128<uint8_t> kTag;
  constexpr hn::Full128<uint16_t> kPairs;
  if (plane.columns != 8 || plane.rows < 16 || plane.from.row != 1 || plane.to.column != 1 ||
      plane.to.row != 8) {
    return false;
  }
  ForEachPiece<16>(0, plane.rows, [&](int64_t y) NNSL_INLINE_LAMBDA {
    const auto at = [&](int x) NNSL_INLINE_LAMBDA {
      return LoadAt(kTag, from + x * plane.from.column + y);
    };
    const auto lower = [&](int x)
                           NNSL_INLINE_LAMBDA { return hn::ZipLower(kPairs, at(x), at(x + 1)); };
    const auto upper = [&](int x)
                           NNSL_INLINE_LAMBDA { return hn::ZipUpper(kPairs, at(x), at(x + 1)); };
    auto* target = reinterpret_cast<uint16_t*>(to + 8 * y);
    hn::StoreInterleaved4(lower(0), lower(2), lower(4), lower(6), kPairs, target);
    hn::StoreInterleaved4(upper(0), upper(2), upper(4), upper(6), kPairs, target + 32);
  });
  return true;
}

template <typename Lane>
bool MoveLanes(const Plane& plane, const uint8_t* from, uint8_t* to) {
  constexpr int64_t kBytes = sizeof(Lane);
  constexpr hn::ScalableTag<Lane> kWidest;
  if (plane.to.column != kBytes || plane.columns < 2) return false;
  const bool transposes = plane.from.row == kBytes;
  if (transposes && TransposeChannels<Lane>(plane, from, to)) return true;
  if (plane.from.column == 0) {
    return WithFittingTag(kWidest, plane.columns,
                          [&](auto tag) { RepeatEach(tag, plane, from, to); });
  }
  if (plane.from.column == -kBytes) {
    return WithFittingTag(kWidest, plane.columns,
                          [&](auto tag) { ReverseRows(tag, plane, from, to); });
  }
  // With fewer rows than a block has lanes, the vectors must be as short as that.
  const int64_t lanes =
      plane.rows * kBytes >= 16 ? plane.columns : std::min(plane.rows, plane.columns);
  return transposes && WithFittingTag(hn::CappedTag<Lane, kBytes == 4 ? 16 : 32 / kBytes>(), lanes,
                                      [&](auto tag) { Transpose(tag, plane, from, to); });
}

HWY_INLINE bool MoveSmallItems(const Plane& plane, const uint8_t* from, uint8_t* to) {
  switch (plane.bytes) {
    case 1:
      return InterleaveEightRows(plane, from, to) || TransposeFewRows(plane, from, to) ||
             MoveLanes<uint8_t>(plane, from, to);
    case 2:
      return MoveLanes<uint16_t>(plane, from, to);
    case 4:
      return MoveLanes<uint32_t>(plane, from, to);
    default:
      return MoveItemsWithExcess(plane, from, to);
  }
}

}  // namespace

void MovePlane(const Plane& given, const uint8_t* from, uint8_t* to) {
  Plane plane = Copied(given);
  if (plane.rows == 0 || plane.columns == 0) return;
  for (int axis = 0; axis < 2; ++axis) {  // Columns that lie side by side are one item.
    if (plane.from.column == plane.bytes && plane.to.column == plane.bytes) {
      plane.bytes *= std::exchange(plane.columns, 1);
    }
    if (plane.columns == 1) plane = Turned(plane);
  }
  if (!MoveSmallItems(plane, from, to)) MoveItemsInBestOrder(plane, from, to);
}

void MoveSpaced(const Spacing spacing, int64_t units, const uint8_t* from, uint8_t* to) {
  constexpr int64_t kWidth = 4 * kLanes;
  const Bytes constant = hn::BitCast(kByte, hn::Set(hn::ScalableTag<uint64_t>(), spacing.pattern));
  const MoveVectors move = {spacing.run_bytes};
  // Each run overwrites what was stored beyond the gap before it. Stores keep the pattern's phase.
  int64_t owed = 0;
  for (int64_t unit = 0; unit < units; ++unit, owed += spacing.gaps.back()) {
    for (const int64_t before : spacing.gaps.first(spacing.gaps.size() - 1)) {
      const int64_t gap = std::exchange(owed, 0) + before;
      hn::StoreU(constant, kByte, to);
      for (int64_t i = ToNextVector(to) & -8; i < gap; i += kWidth)
        hn::StoreU(constant, kByte, to + i);
      move(from, to + gap);
      from += spacing.run_bytes;
      to += gap + spacing.run_bytes;
    }
  }
  for (; owed > 0; owed -= kWidth, to += kWidth) StorePart(constant, to, std::min(owed, kWidth));
}

void MovePicks(const Picks picks, const uint8_t* from, uint8_t* to) {
  WithMover(picks.bytes, false, [&](const auto move) NNSL_INLINE_LAMBDA {
    for (int64_t table = 0; table < picks.tables; ++table, from += picks.table_bytes) {
#pragma GCC unroll 4
      for (const int32_t number : picks.numbers) {
        move(from + number * picks.bytes, to);
        to += picks.bytes;
      }
    }
  });
}

void MoveToPicks(const Picks picks, const uint8_t* from, uint8_t* to) {
  WithMover(picks.bytes, false, [&](const auto move) NNSL_INLINE_LAMBDA {
    for (const int32_t number : picks.numbers) {
      move(from, to + number * picks.bytes);
      from += picks.bytes;
    }
  });
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(MovePlane);
HWY_EXPORT(MoveSpaced);
HWY_EXPORT(MovePicks);
HWY_EXPORT(MoveToPicks);

void CopyPlane(const Plane& plane, const void* from, void* to) {
  HWY_DYNAMIC_DISPATCH(MovePlane)(plane, static_cast<const uint8_t*>(from),
                                  static_cast<uint8_t*>(to));
}

void CopySpaced(const Spacing& spacing, int64_t units, const void* from, void* to) {
  HWY_DYNAMIC_DISPATCH(MoveSpaced)(spacing, units, static_cast<const uint8_t*>(from),
                                   static_cast<uint8_t*>(to));
}

void CopyPicks(const Picks& picks, const void* from, void* to) {
  HWY_DYNAMIC_DISPATCH(MovePicks)(picks, static_cast<const uint8_t*>(from),
                                  static_cast<uint8_t*>(to));
}

void ReplacePicks(const Picks& picks, const void* from, void* to) {
  HWY_DYNAMIC_DISPATCH(MoveToPicks)(picks, static_cast<const uint8_t*>(from),
                                    static_cast<uint8_t*>(to));
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
