#include "plugins/onednn/simd/winograd.h"

#include <utility>

#define HWY_TARGET_INCLUDE "plugins/onednn/simd/winograd.cc"
#include "hwy/foreach_target.h"
// Headers below are compiled once for each target.
#include "plugins/onednn/simd/output_stage-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnsl::cpu::simd::HWY_NAMESPACE {
namespace {

template <int kScheme>
struct Transforms {
  static constexpr WinogradScheme kThis = kWinogradSchemes[kScheme];
  static constexpr int kPoints = kThis.points();
  static constexpr int kPairs = kPoints / 2 - 1;
  static constexpr int kOutputs = kThis.outputs;

  // Row i has the coefficients, in powers of x^2, of the product of (x^2 - p^2) over the pairs of
  // points other than i. The last row leaves out none.
  static constexpr auto kProducts = [] {
    std::array<std::array<double, kPairs + 1>, kPairs + 1> products = {};
    for (int skipped = 0; skipped <= kPairs; ++skipped) {
      auto& c = products[skipped];
      c[0] = 1;
      for (int pair = 0; pair < kPairs; ++pair) {
        if (pair == skipped) continue;
        const double square = kThis.Point(pair) * kThis.Point(pair);
        for (int k = kPairs; k >= 0; --k) c[k] = (k > 0 ? c[k - 1] : 0) - square * c[k];
      }
    }
    return products;
  }();

  static HWY_INLINE Floats AddScaled(double factor, Floats x, Floats sum) {
    if (factor == 1) return hn::Add(sum, x);
    if (factor == -1) return hn::Sub(sum, x);
    return hn::MulAdd(hn::Set(kFloat, static_cast<float>(factor)), x, sum);
  }

  // The value at a point p is the product with the polynomial that is zero at all the other finite
  // points. Those of p and -p are x * (x + p) and x * (x - p) times the same even polynomial.
  template <typename Load, typename Store>
  static HWY_INLINE void Input(const Load& load, const Store& store) {
    Floats d[kPoints];
    NNSL_UNROLL
    for (int i = 0; i < kPoints; ++i) d[i] = load(i);
    const auto apply = [&](int product, int first) NNSL_INLINE_LAMBDA {
      const int degree = product == kPairs ? kPairs : kPairs - 1;
      Floats sum = d[first + 2 * degree];
      NNSL_UNROLL
      for (int k = 0; k < kPairs; ++k) {
        if (k < degree) sum = AddScaled(kProducts[product][k], d[first + 2 * k], sum);
      }
      return sum;
    };
    store(0, apply(kPairs, 0));
    NNSL_UNROLL
    for (int pair = 0; pair < kPairs; ++pair) {
      const Floats odd = apply(pair, 1);
      const Floats even = apply(pair, 2);
      store(2 * pair + 1, AddScaled(kThis.Point(pair), odd, even));
      store(2 * pair + 2, AddScaled(-kThis.Point(pair), odd, even));
    }
    store(kPoints - 1, apply(kPairs, 1));
  }

  // Output k is the sum over the points of p^k times the product at p.
  template <typename Load, typename Store>
  static HWY_INLINE void Output(const Load& load, const Store& store) {
    Floats y[kOutputs];
    y[0] = load(0);
    y[kOutputs - 1] = load(kPoints - 1);
    NNSL_UNROLL
    for (int k = 1; k < kOutputs - 1; ++k) y[k] = hn::Zero(kFloat);
    NNSL_UNROLL
    for (int pair = 0; pair < kPairs; ++pair) {
      const Floats plus = load(2 * pair + 1);
      const Floats minus = load(2 * pair + 2);
      const Floats even = hn::Add(plus, minus);
      const Floats odd = hn::Sub(plus, minus);
      double power = 1;
      NNSL_UNROLL
      for (int k = 0; k < kOutputs; ++k, power *= kThis.Point(pair)) {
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
      Floats between[kPoints][kResults];
      NNSL_UNROLL
      for (int y = 0; y < kPoints; ++y) {
        transform([&](int x) NNSL_INLINE_LAMBDA { return load(y * kPoints + x); },
                  [&](int x, Floats value) NNSL_INLINE_LAMBDA { between[y][x] = value; });
      }
      NNSL_UNROLL
      for (int x = 0; x < kResults; ++x) {
        transform([&](int y) NNSL_INLINE_LAMBDA { return between[y][x]; },
                  [&](int y, Floats value) NNSL_INLINE_LAMBDA { store(y * kResults + x, value); });
      }
    } else {
      transform(load, store);
    }
  }

  static void InputTile(const float* const* pixels, int64_t channels, float* transform,
                        int64_t stride) {
    ForEachWholeVector(channels, [&](size_t c) NNSL_INLINE_LAMBDA {
      Apply<kPoints>(
          [](const auto& load, const auto& store) NNSL_INLINE_LAMBDA { Input(load, store); },
          [&](int i) NNSL_INLINE_LAMBDA { return hn::LoadU(kFloat, pixels[i] + c); },
          [&](int i, Floats value)
              NNSL_INLINE_LAMBDA { hn::StoreU(value, kFloat, transform + i * stride + c); });
    });
  }

  static void OutputTile(const float* transform, int64_t stride, int64_t channels,
                         const float* biases, const float* const* residuals,
                         const OutputStage* stage, float* const* pixels) {
    const FloatResidual add(*stage);
    const VectorBounds clamp(stage->last);
    ForEachWholeVector(channels, [&](size_t c) NNSL_INLINE_LAMBDA {
      const Floats bias = hn::LoadU(kFloat, biases + c);
      Apply<kOutputs>(
          [](const auto& load, const auto& store) NNSL_INLINE_LAMBDA { Output(load, store); },
          [&](int i) NNSL_INLINE_LAMBDA { return hn::LoadU(kFloat, transform + i * stride + c); },
          [&](int i, Floats value) NNSL_INLINE_LAMBDA {
            value = hn::Add(value, bias);
            if (residuals != nullptr) value = add(value, residuals[i] + c);
            hn::StoreU(clamp(value), kFloat, pixels[i] + c);
          });
    });
  }
};

template <int... kScheme>
constexpr auto TileFunctions(std::integer_sequence<int, kScheme...>) {
  return std::pair(std::array{&Transforms<kScheme>::InputTile...},
                   std::array{&Transforms<kScheme>::OutputTile...});
}
constexpr auto kTileFunctions =
    TileFunctions(std::make_integer_sequence<int, kWinogradSchemes.size()>());

}  // namespace

void Combine(const float* rows, std::span<const float> factors, int64_t length, float* to) {
  ForEachVector(length, [&](size_t i, auto count) NNSL_INLINE_LAMBDA {
    Floats sum = hn::Zero(kFloat);
    for (const float* row = rows + i; const float factor : factors) {
      if (factor != 0) sum = hn::MulAdd(hn::Set(kFloat, factor), LoadLanes(row, count), sum);
      row += length;
    }
    StoreLanes(sum, to + i, count);
  });
}

void InputTile(int scheme, const float* const* pixels, int64_t channels, float* transform,
               int64_t stride) {
  kTileFunctions.first[scheme](pixels, channels, transform, stride);
}

void OutputTile(int scheme, const float* transform, int64_t stride, int64_t channels,
                const float* biases, const float* const* residuals, const OutputStage* stage,
                float* const* pixels) {
  kTileFunctions.second[scheme](transform, stride, channels, biases, residuals, stage, pixels);
}

}  // namespace nnsl::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnsl::cpu::simd {

HWY_EXPORT(Combine);
HWY_EXPORT(InputTile);
HWY_EXPORT(OutputTile);

void CombineRows(const float* rows, std::span<const float> factors, int64_t length, float* to) {
  HWY_DYNAMIC_DISPATCH(Combine)(rows, factors, length, to);
}

void TransformInputTile(int scheme, const float* const* pixels, int64_t channels, float* transform,
                        int64_t stride) {
  HWY_DYNAMIC_DISPATCH(InputTile)(scheme, pixels, channels, transform, stride);
}

void TransformOutputTile(int scheme, const float* transform, int64_t stride, int64_t channels,
                         const float* biases, const float* const* residuals,
                         const OutputStage* stage, float* const* pixels) {
  HWY_DYNAMIC_DISPATCH(OutputTile)(scheme, transform, stride, channels, biases, residuals, stage,
                                   pixels);
}

}  // namespace nnsl::cpu::simd
#endif  // HWY_ONCE
