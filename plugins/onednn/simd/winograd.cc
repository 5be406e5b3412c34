#include "plugins/onednn/simd/winograd.h"

#include <utility>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/winograd.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/output_stage-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

// Integers only meet factors that are whole.
template <typename Vector>
HWY_INLINE Vector Scale(double factor, Vector x) {
  using Lane = hn::TFromV<Vector>;
  return factor == 1 ? x : hn::Mul(hn::Set(hn::DFromV<Vector>(), static_cast<Lane>(factor)), x);
}

template <typename Vector>
HWY_INLINE Vector AddScaled(double factor, Vector x, Vector sum) {
  using Lane = hn::TFromV<Vector>;
  if (factor == 1) return hn::Add(sum, x);
  if (factor == -1) return hn::Sub(sum, x);
  if (std::is_integral_v<Lane> && factor < 0) return hn::Sub(sum, Scale(-factor, x));
  return hn::MulAdd(hn::Set(hn::DFromV<Vector>(), static_cast<Lane>(factor)), x, sum);
}

// Of an odd number, modulo 2^32. Each of Newton's steps doubles the bits that are right.
constexpr uint32_t Inverse(uint32_t odd) {
  uint32_t inverse = odd;
  while (inverse * odd != 1) inverse *= 2 - inverse * odd;
  return inverse;
}

template <int kScheme>
struct Transforms {
  static constexpr WinogradScheme kThis = kWinogradSchemes[kScheme];
  static constexpr int kPoints = kThis.points();
  static constexpr int kPairs = kPoints / 2 - 1;
  static constexpr int kOutputs = kThis.outputs;

  static constexpr std::array kPairPoints = {kThis.Point(1), kThis.Point(3), kThis.Point(5)};
  // What the product at each point is weighted by. For float32 the filter has been already.
  static constexpr auto kWeights = [] {
    std::array<double, kPoints> weights = {};
    for (int i = 0; i < kPoints; ++i)
      weights[i] = kThis.bytes ? kThis.multiple() / kThis.Divisor(i) : 1;
    return weights;
  }();

  // Row i has the coefficients, in powers of x^2, of the product of (x^2 - p^2) over the pairs of
  // points other than i. The last row leaves out none.
  static constexpr auto kProducts = [] {
    std::array<std::array<double, kPairs + 1>, kPairs + 1> products = {};
    for (int skipped = 0; skipped <= kPairs; ++skipped) {
      auto& c = products[skipped];
      c[0] = 1;
      for (int pair = 0; pair < kPairs; ++pair) {
        if (pair == skipped) continue;
        const double square = kPairPoints[pair] * kPairPoints[pair];
        for (int k = kPairs; k >= 0; --k) c[k] = (k > 0 ? c[k - 1] : 0) - square * c[k];
      }
    }
    return products;
  }();

  // The value at a point p is the product with the polynomial that is zero at all the other finite
  // points. Those of p and -p are x * (x + p) and x * (x - p) times the same even polynomial.
  template <typename Load, typename Store>
  static HWY_INLINE void Input(const Load& load, const Store& store) {
    using Vector = decltype(load(0));
    Vector d[kPoints];
    NNSL_UNROLL
    for (int i = 0; i < kPoints; ++i) d[i] = load(i);
    const auto apply = [&](int product, int first) NNSL_INLINE_LAMBDA {
      const int degree = product == kPairs ? kPairs : kPairs - 1;
      Vector sum = d[first + 2 * degree];
      NNSL_UNROLL
      for (int k = 0; k < kPairs; ++k) {
        if (k < degree) sum = AddScaled(kProducts[product][k], d[first + 2 * k], sum);
      }
      return sum;
    };
    store(0, apply(kPairs, 0));
    NNSL_UNROLL
    for (int pair = 0; pair < kPairs; ++pair) {
      const Vector odd = apply(pair, 1);
      const Vector even = apply(pair, 2);
      store(2 * pair + 1, AddScaled(kPairPoints[pair], odd, even));
      store(2 * pair + 2, AddScaled(-kPairPoints[pair], odd, even));
    }
    store(kPoints - 1, apply(kPairs, 1));
  }

  // Output k is the sum over the points of p^k times the product at p.
  template <typename Load, typename Store>
  static HWY_INLINE void Output(const Load& load, const Store& store) {
    using Vector = decltype(load(0));
    Vector y[kOutputs];
    y[0] = Scale(kWeights[0], load(0));
    y[kOutputs - 1] = Scale(kWeights[kPoints - 1], load(kPoints - 1));
    NNSL_UNROLL
    for (int k = 1; k < kOutputs - 1; ++k) y[k] = hn::Zero(hn::DFromV<Vector>());
    NNSL_UNROLL
    for (int pair = 0; pair < kPairs; ++pair) {
      const Vector plus = load(2 * pair + 1);
      const Vector minus = load(2 * pair + 2);
      const Vector even = hn::Add(plus, minus);
      const Vector odd = hn::Sub(plus, minus);
      double power = kWeights[2 * pair + 1];
      NNSL_UNROLL
      for (int k = 0; k < kOutputs; ++k, power *= kPairPoints[pair]) {
        y[k] = AddScaled(power, k % 2 == 0 ? even : odd, y[k]);
      }
    }
    NNSL_UNROLL
    for (int k = 0; k < kOutputs; ++k) store(k, y[k]);
  }

  // Applies a transform from kPoints values to kResults along the rows, and then the columns.
  template <int kResults, typename Transform, typename Load, typename Store>
  static HWY_INLINE void Apply(const Transform& transform, const Load& load, const Store& store) {
    if constexpr (kThis.square) {
      decltype(load(0)) between[kPoints][kResults];
      NNSL_UNROLL
      for (int y = 0; y < kPoints; ++y) {
        transform([&](int x) NNSL_INLINE_LAMBDA { return load(y * kPoints + x); },
                  [&](int x, auto value) NNSL_INLINE_LAMBDA { between[y][x] = value; });
      }
      NNSL_UNROLL
      for (int x = 0; x < kResults; ++x) {
        transform([&](int y) NNSL_INLINE_LAMBDA { return between[y][x]; },
                  [&](int y, auto value) NNSL_INLINE_LAMBDA { store(y * kResults + x, value); });
      }
    } else {
      transform(load, store);
    }
  }

  static void InputTile(Pixels pixels, int64_t channels, std::byte* transform, int64_t stride) {
    using Lane = std::conditional_t<kThis.bytes, int16_t, float>;
    constexpr hn::ScalableTag<Lane> kTag;
    ForEachWholeVector<hn::MaxLanes(kTag)>(channels, [&](size_t c) NNSL_INLINE_LAMBDA {
      Apply<kPoints>(
          [](const auto& load, const auto& store) NNSL_INLINE_LAMBDA { Input(load, store); },
          [&](int i) NNSL_INLINE_LAMBDA {
            if constexpr (kThis.bytes) {
              return hn::PromoteTo(
                  kTag, hn::LoadU(hn::Half<decltype(kByte)>(), pixels.At<const uint8_t>(i) + c));
            } else {
              return hn::LoadU(kTag, pixels.At<const float>(i) + c);
            }
          },
          [&](int i, auto value) NNSL_INLINE_LAMBDA {
            hn::StoreU(value, kTag, reinterpret_cast<Lane*>(transform + i * stride) + c);
          });
    });
  }

  // Calls store(pixel, value) for a vector of channels.
  template <typename Lane, typename Store>
  static HWY_INLINE void Results(const OutputTile& tile, size_t c, const Store& store) {
    Apply<kOutputs>(
        [](const auto& load, const auto& store) NNSL_INLINE_LAMBDA { Output(load, store); },
        [&](int i) NNSL_INLINE_LAMBDA {
          return LoadLanes(reinterpret_cast<const Lane*>(tile.transform + i * tile.stride) + c,
                           Whole());
        },
        store);
  }

  static void OutputFloats(const OutputTile& shared) {
    const OutputTile tile = shared;
    const FloatResidual add(*tile.stage);
    const VectorBounds clamp(tile.stage->last);
    ForEachWholeVector(tile.channels, [&](size_t c) NNSL_INLINE_LAMBDA {
      const Floats bias = hn::LoadU(kFloat, static_cast<const float*>(tile.biases) + c);
      Results<float>(tile, c, [&](int i, Floats value) NNSL_INLINE_LAMBDA {
        value = hn::Add(value, bias);
        if (tile.residuals.offsets != nullptr)
          value = add(value, tile.residuals.At<const float>(i) + c);
        hn::StoreU(clamp(value), kFloat, tile.pixels.At<float>(i) + c);
      });
    });
  }

  static void OutputBytes(const OutputTile& shared) {
    constexpr int kPixels = kOutputs * kOutputs;
    constexpr uint32_t kMultiple = kThis.multiple() * kThis.multiple();
    constexpr auto kInverse = static_cast<int32_t>(Inverse(kMultiple >> kThis.lost_bits()));
    const OutputTile tile = shared;
    const ByteScaler scale(*tile.stage);
    const ByteResidual add(*tile.stage);
    const BytePacker pack;
    const ByteBounds clamp(*tile.stage);
    ForEachWholeVector(tile.channels, [&](size_t c) NNSL_INLINE_LAMBDA {
      const Ints bias = hn::LoadU(kInt, static_cast<const int32_t*>(tile.biases) + c);
      const Floats factor = hn::LoadU(kFloat, tile.factors + c);
      Ints results[kPixels];
      Results<int32_t>(tile, c, [&](int i, Ints value) NNSL_INLINE_LAMBDA {
        const Ints sum = hn::ShiftRight<kThis.lost_bits()>(AddScaled(kInverse, value, bias));
        results[i] = tile.residuals.offsets == nullptr
                         ? scale(sum, factor)
                         : add(sum, factor, tile.residuals.At<const uint8_t>(i) + c);
      });
      NNSL_UNROLL
      for (int first = 0; first < kPixels; first += 4) {
        const Ints* some = results + first;
        const Bytes bytes = clamp(pack(some[0], some[1], some[2], some[3]));
        NNSL_UNROLL
        for (int i = 0; i < 4; ++i) {
          StoreLanes(Quarter(bytes, i), tile.pixels.At<uint8_t>(first + i) + c, Whole());
        }
      }
    });
  }
};

struct TileFunctions {
  void (*input)(Pixels, int64_t, std::byte*, int64_t);
  void (*output)(const OutputTile&);
};

template <int kScheme>
constexpr TileFunctions FunctionsOf() {
  if constexpr (!kWinogradSchemes[kScheme].bytes) {
    return {&Transforms<kScheme>::InputTile, &Transforms<kScheme>::OutputFloats};
  } else {
    return {&Transforms<kScheme>::InputTile, &Transforms<kScheme>::OutputBytes};
  }
}

template <int... kScheme>
constexpr auto AllFunctions(std::integer_sequence<int, kScheme...>) {
  return std::array{FunctionsOf<kScheme>()...};
}
constexpr auto kTileFunctions =
    AllFunctions(std::make_integer_sequence<int, kWinogradSchemes.size()>());

template <typename Lane>
void CombineAs(const std::byte* rows, int64_t stride, std::span<const float> factors, int64_t bytes,
               std::byte* to) {
  constexpr hn::ScalableTag<Lane> kTag;
  constexpr int kVectors = 8;
  constexpr int64_t kWidth = 4 * kLanes;
  const auto combine = [&]<int kCount>(int64_t first) NNSL_INLINE_LAMBDA {
    hn::Vec<decltype(kTag)> sums[kCount];
    NNSL_UNROLL
    for (auto& sum : sums) sum = hn::Zero(kTag);
    for (const std::byte* row = rows + first; const float factor : factors) {
      const auto scale = hn::Set(kTag, static_cast<Lane>(factor));
      NNSL_UNROLL
      for (int i = 0; i < kCount; ++i) {
        sums[i] = hn::MulAdd(scale, hn::Load(kTag, reinterpret_cast<const Lane*>(row + i * kWidth)),
                             sums[i]);
      }
      row += stride;
    }
    NNSL_UNROLL
    for (int i = 0; i < kCount; ++i)
      hn::Store(sums[i], kTag, reinterpret_cast<Lane*>(to + first + i * kWidth));
  };
  int64_t done = 0;
  for (; done + kVectors * kWidth <= bytes; done += kVectors * kWidth)
    combine.template operator()<kVectors>(done);
  for (; done < bytes; done += kWidth) combine.template operator()<1>(done);
}

}  // namespace

void Combine(bool words, const std::byte* rows, int64_t stride, std::span<const float> factors,
             int64_t bytes, std::byte* to) {
  (words ? CombineAs<int16_t> : CombineAs<float>)(rows, stride, factors, bytes, to);
}

void TransformInput(int scheme, Pixels pixels, int64_t channels, std::byte* transform,
                    int64_t stride) {
  kTileFunctions[scheme].input(pixels, channels, transform, stride);
}

void TransformOutput(int scheme, const OutputTile& tile) { kTileFunctions[scheme].output(tile); }

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(Combine);
HWY_EXPORT(TransformInput);
HWY_EXPORT(TransformOutput);

void CombineRows(bool words, const std::byte* rows, int64_t stride, std::span<const float> factors,
                 int64_t bytes, std::byte* to) {
  HWY_DYNAMIC_DISPATCH(Combine)(words, rows, stride, factors, bytes, to);
}

void TransformInputTile(int scheme, Pixels pixels, int64_t channels, std::byte* transform,
                        int64_t stride) {
  HWY_DYNAMIC_DISPATCH(TransformInput)(scheme, pixels, channels, transform, stride);
}

void TransformOutputTile(int scheme, const OutputTile& tile) {
  HWY_DYNAMIC_DISPATCH(TransformOutput)(scheme, tile);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
