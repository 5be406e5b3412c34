// Convolutions with fewer multiplications. Tiles of the input are transformed, each
// position of the transform is multiplied by a matrix of its own, and the products are transformed
// back.
#include "plugins/onednn/simd/winograd.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <vector>

#include "plugins/onednn/kernels/filter_product.h"
#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/pages.h"

namespace nnsl::cpu {
namespace {

using simd::kMostPositions;
using simd::WinogradScheme;

// How a scheme covers an output.
struct Tiling {
  Tiling(const WinogradScheme& scheme, const ir::Window& window, const Shape& output)
      : height(window.y.size > 1 ? scheme.outputs : 1),
        width(window.x.size > 1 ? scheme.outputs : 1),
        down(CeilDivide(output[1], height)),
        across(CeilDivide(output[2], width)),
        count(output[0] * down * across) {}

  int64_t height;  // Of one tile's outputs.
  int64_t width;
  int64_t down;  // Tiles in one image.
  int64_t across;
  int64_t count;
};

// What one tap of a filter contributes to one point along an axis: the point's power. For float32
// it takes in the point's divisor, which the transforms of the input and the output leave out.
double FilterFactor(const WinogradScheme& scheme, int point, int tap) {
  // At infinity, only the highest coefficient counts.
  if (point == scheme.points() - 1) return tap == scheme.taps - 1 ? 1 : 0;
  return std::pow(scheme.Point(point), tap) / (scheme.bytes ? 1 : scheme.Divisor(point));
}

// For each channel of a convolution of bytes, its sum when every stored input is 0, and whether all
// its sums fit so many bits.
struct ByteSums {
  explicit ByteSums(const KernelSource& source) {
    const ir::Tensor& filter = source.input(1);
    const int64_t depth = filter.shape.count() / filter.shape[0];
    const auto decode = ByteZeros::Of(source.input(), filter).WeightDecoder();
    for (int64_t channel = 0; channel < filter.shape[0]; ++channel) {
      int64_t sum = 0;
      int64_t magnitude = 0;
      for (const uint8_t stored : std::span(filter.as<uint8_t>() + channel * depth, depth)) {
        sum += decode(stored);
        magnitude += std::abs(decode(stored));
      }
      const int64_t base = source.input(2).as<int32_t>()[channel] - source.input().zero_point * sum;
      bases.push_back(base);
      largest = std::max(
          {largest, base + 255 * (magnitude + sum) / 2, 255 * (magnitude - sum) / 2 - base});
    }
  }

  bool Fit(int bits) const { return largest < int64_t{1} << (bits - 1); }

  std::vector<int64_t> bases;
  int64_t largest = 0;
};

// The units are the tiles.
class Winograd final : public Kernel {
 public:
  Winograd(const KernelSource& source, int scheme, double cycles,
           const std::optional<ByteSums>& sums)
      : scheme_(scheme),
        positions_(simd::kWinogradSchemes[scheme].positions()),
        window_(source.node.as<ir::Convolution>()->window),
        input_(source.input().shape),
        output_(source.output().shape),
        tiling_(simd::kWinogradSchemes[scheme], window_, source.output().shape),
        gemm_(sums ? Type::kInt16 : Type::kFloat32, {tiling_.count, output_.channels},
              {.run_length = input_.channels},
              {0, source.input(1).zero_point, source.input(1).type == Type::kUint8}),
        epilogue_(source),
        element_bytes_(ElementBytes(source.input().type)),
        input_stride_(RoundUp(input_.channels * (sums ? 2 : 4), kVectorBytes)),
        output_stride_(RoundUp(output_.channels * 4, kVectorBytes)) {
    const auto weight_bytes = static_cast<int64_t>(gemm_.packed_bytes()) * positions_;
    const bool shares_columns =
        SharesColumns(weight_bytes, tiling_.count * TileBytes(input_stride_));
    traits_ = {.name = "winograd",
               .units = tiling_.count,
               .slices = shares_columns ? gemm_.panels().size() : 1,
               .access = {Access::kWhole},
               .cycles = cycles};
    epilogue_.Describe(traits_);
    block_ = std::min(tiling_.count, BlockTiles(weight_bytes));

    const int64_t widest = std::max(input_.channels, output_.channels) * element_bytes_;
    ReserveScratch(epilogue_.scratch_bytes());
    discarded_ = ReserveScratch(widest);
    transformed_ = ReserveScratch(block_ * TileBytes(input_stride_));
    products_ = ReserveScratch(block_ * TileBytes(output_stride_));
    zeros_ =
        source.pool.Reserve(widest, [widest, zero = source.input().zero_point](std::byte* pixel) {
          std::memset(pixel, zero, widest);
        });
    biases_ = sums ? ReserveByteBiases(source, *sums)
                   : source.pool.ReserveCopy(source.input(2).data, source.input(2).bytes());
    weights_ = source.pool.Reserve(weight_bytes, [this, &filter = source.input(1)](
                                                     std::byte* packed) { Pack(filter, packed); });
  }

  // The expected cost, where each position's matrix also has to come from memory once.
  static double Cycles(const WinogradScheme& scheme, const ir::Window& window, const Shape& input,
                       const Shape& output) {
    constexpr double kCyclesPerTransformedVector = 4.5;
    constexpr double kMemoryBytesPerCycle = 8;
    const auto tiles = static_cast<double>(Tiling(scheme, window, output).count);
    const auto columns = static_cast<double>(RoundUp(output[3], ThisMachine().lanes));
    // In units of 32-bit lanes.
    const double depth = scheme.bytes ? input[3] / 2.0 : input[3];
    const double weights = scheme.positions() * columns * depth;
    const double vectors = tiles * scheme.positions() * (depth + columns) / ThisMachine().lanes;
    return std::max(weights * tiles / ThisMachine().float_rate(),
                    weights * 4 / kMemoryBytesPerCycle) +
           vectors * kCyclesPerTransformedVector;
  }

  bool Run(const Task& task) const override {
    const Range panels = gemm_.panels().Piece(task.slice, task.slices);
    auto* transformed = task.Scratch<std::byte>(transformed_);
    auto* products = task.Scratch<std::byte>(products_);
    const int64_t blocks = CeilDivide(task.units.size(), block_);
    for (int64_t block = 0; block < blocks; ++block) {
      const Range tiles = task.units.Piece(block, blocks);
      for (int64_t i = 0; i < tiles.size(); ++i) {
        TransformInput(task, tiles.begin + i, transformed + i * TileBytes(input_stride_));
      }
      for (int64_t position = 0; position < positions_; ++position) {
        gemm_.Multiply(
            {transformed + position * input_stride_, tiles.size(), TileBytes(input_stride_)},
            task.Constant<std::byte>(weights_ + position * gemm_.packed_bytes()), panels,
            {products + position * output_stride_, TileBytes(output_stride_) / 4});
      }
      for (int64_t i = 0; i < tiles.size(); ++i) {
        TransformOutput(task, tiles.begin + i, products + i * TileBytes(output_stride_),
                        gemm_.ColumnsOf(panels));
      }
    }
    return true;
  }

 private:
  struct Corner {
    int64_t image;
    int64_t y;
    int64_t x;
  };

  // One vector more keeps the tiles from falling into the same sets of the cache.
  int64_t TileBytes(int64_t stride) const { return positions_ * stride + int64_t{kVectorBytes}; }

  // Weights that outgrow the cache are read once for each block, so then blocks should be large.
  int64_t BlockTiles(int64_t weight_bytes) const {
    const int64_t l2 = ThisMachine().l2_bytes;
    const int64_t tile_bytes = TileBytes(input_stride_) + TileBytes(output_stride_);
    const int64_t least = weight_bytes > 2 * l2 ? 64 : 24;
    return std::max(least, l2 / 4 / tile_bytes / 24 * 24);
  }

  Corner CornerOf(int64_t tile) const {
    const int64_t row = tile / tiling_.across;
    return {row / tiling_.down, row % tiling_.down * tiling_.height,
            tile % tiling_.across * tiling_.width};
  }

  // The factors follow the biases.
  size_t ReserveByteBiases(const KernelSource& source, const ByteSums& sums) const {
    return source.pool.Reserve(output_.channels * 8, [this, source, sums](std::byte* packed) {
      auto* lanes = reinterpret_cast<uint32_t*>(packed);
      for (int64_t n = 0; n < output_.channels; ++n) {
        lanes[n] = static_cast<uint32_t>(sums.bases[n])
                   << simd::kWinogradSchemes[scheme_].lost_bits();
        lanes[output_.channels + n] =
            std::bit_cast<uint32_t>(epilogue_.Factor(source.input(), source.input(1), n));
      }
    });
  }

  // Packing only moves weights, so each tap's matrix is packed first, and those are combined.
  void Pack(const ir::Tensor& filter, std::byte* packed) const {
    const WinogradScheme& scheme = simd::kWinogradSchemes[scheme_];
    const int taps = window_.y.size * window_.x.size;
    const int64_t depth = input_.channels;
    const auto bytes = static_cast<int64_t>(gemm_.packed_bytes());
    const Pages plain(taps * bytes);
    std::vector<float> factors(positions_ * taps);
    for (int tap = 0; tap < taps; ++tap) {
      std::byte* matrix = plain.data() + tap * bytes;
      if (scheme.bytes) {
        gemm_.PackBytes(filter.as<uint8_t>() + tap * depth, nullptr, nullptr, matrix, taps * depth);
      } else {
        gemm_.PackFloats({filter.as<float>() + tap * depth, 1, taps * depth}, nullptr, matrix);
      }
      for (int position = 0; position < positions_; ++position) {
        factors[position * taps + tap] = static_cast<float>(
            FilterFactor(scheme, position % scheme.points(), tap % scheme.taps) *
            (scheme.square ? FilterFactor(scheme, position / scheme.points(), tap / scheme.taps)
                           : 1));
      }
    }
    filter.Unload();
    constexpr int64_t kPiece = 2048;
    for (int64_t done = 0; done < bytes; done += kPiece) {
      for (int64_t position = 0; position < positions_; ++position) {
        simd::CombineRows(scheme.bytes, plain.data() + done, bytes,
                          std::span(factors).subspan(position * taps, taps),
                          std::min(kPiece, bytes - done), packed + position * bytes + done);
      }
    }
  }

  void TransformInput(const Task& task, int64_t tile, std::byte* transform) const {
    const Corner corner = CornerOf(tile);
    const int64_t pixel_bytes = input_.channels * element_bytes_;
    const std::byte* image =
        task.Input<std::byte>(0) + corner.image * input_.height * input_.width * pixel_bytes;
    const Range rows = Cover(window_.y, {corner.y, corner.y + tiling_.height});
    const Range columns = Cover(window_.x, {corner.x, corner.x + tiling_.width});
    std::array<const std::byte*, kMostPositions> pixels;
    const std::byte** pixel = pixels.data();
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      for (int64_t x = columns.begin; x < columns.end; ++x) {
        const bool inside = y >= 0 && y < input_.height && x >= 0 && x < input_.width;
        *pixel++ = inside ? image + (y * input_.width + x) * pixel_bytes
                          : task.Constant<std::byte>(zeros_);
      }
    }
    simd::TransformInputTile(scheme_, pixels.data(), input_.channels, transform, input_stride_);
  }

  void TransformOutput(const Task& task, int64_t tile, const std::byte* products,
                       Range channels) const {
    const Corner corner = CornerOf(tile);
    const int64_t first = (corner.image * output_.height + corner.y) * output_.width + corner.x;
    const simd::Destination to = epilogue_.DestinationAt(task, first);
    const int64_t height = std::min(tiling_.height, output_.height - corner.y);
    const int64_t width = std::min(tiling_.width, output_.width - corner.x);
    std::array<std::byte*, kMostPositions> pixels;
    std::array<const std::byte*, kMostPositions> residuals;
    for (int64_t y = 0, i = 0; y < tiling_.height; ++y) {
      for (int64_t x = 0; x < tiling_.width; ++x, ++i) {
        const bool inside = y < height && x < width;
        const int64_t pixel = y * output_.width + x;
        const auto offset = [&](int64_t pitch) {
          return (pixel * pitch + channels.begin) * element_bytes_;
        };
        pixels[i] = inside ? static_cast<std::byte*>(to.output) + offset(to.output_pitch)
                           : task.Scratch<std::byte>(discarded_);
        residuals[i] = inside && to.residual != nullptr
                           ? static_cast<const std::byte*>(to.residual) + offset(to.residual_pitch)
                           : task.Constant<std::byte>(zeros_);
      }
    }
    const float* biases = task.Constant<float>(biases_) + channels.begin;
    simd::TransformOutputTile(scheme_,
                              {.transform = products + channels.begin * 4,
                               .stride = output_stride_,
                               .channels = channels.size(),
                               .biases = biases,
                               .factors = biases + output_.channels,
                               .stage = to.stage,
                               .residuals = to.residual != nullptr ? residuals.data() : nullptr,
                               .pixels = pixels.data()});
    for (int64_t y = 0; epilogue_.has_tail() && y < height; ++y) {
      epilogue_.Finish(epilogue_.DestinationAt(task, first + y * output_.width), width, channels,
                       task.Scratch<std::byte>());
    }
  }

  int scheme_;
  int64_t positions_;
  ir::Window window_;
  Image input_;
  Image output_;
  Tiling tiling_;
  Gemm gemm_;
  Epilogue epilogue_;
  int64_t element_bytes_;
  int64_t input_stride_;  // In bytes, from one position of a transform to the next.
  int64_t output_stride_;
  int64_t block_ = 0;
  size_t discarded_ = 0;  // In the scratch area, as are the next two.
  size_t transformed_ = 0;
  size_t products_ = 0;
  size_t zeros_ = 0;  // In the pool, as are the next two.
  size_t biases_ = 0;
  size_t weights_ = 0;
};

bool Fits(const WinogradScheme& scheme, const ir::Window& window) {
  const auto is_plain = [](const ir::WindowAxis& axis) {
    return axis.stride == 1 && axis.dilation == 1;
  };
  const auto [shorter, longer] = std::minmax(window.y.size, window.x.size);
  return is_plain(window.y) && is_plain(window.x) && longer == scheme.taps &&
         shorter == (scheme.square ? scheme.taps : 1);
}

}  // namespace

KernelPointer MakeWinograd(const KernelSource& source) {
  const ir::Window& window = source.node.as<ir::Convolution>()->window;
  const Shape& input = source.input().shape;
  const Shape& output = source.output().shape;
  const bool narrower_residual = std::ssize(source.node.inputs) > Epilogue::kResidual &&
                                 source.input(Epilogue::kResidual).shape.count() != output.count();
  const Machine& machine = ThisMachine();
  const bool bytes = source.input().type != Type::kFloat32;
  // Transformed bytes are words, and so gain too little where bytes are multiplied twice as fast.
  if (narrower_residual || IsHybrid(source.graph, source.node) || (bytes && !machine.pairs_only) ||
      input[3] < machine.lanes * (bytes ? 2 : 1) || output[3] < machine.lanes) {
    return nullptr;
  }

  // The transforms round a little more, so a small gain or a small layer is not worth them.
  constexpr double kWorthwhile = 0.85;
  constexpr double kBytesToFloats = 2.3;  // In speed, where words are taken to be 2.
  constexpr double kFewestCycles = 50000;
  const double direct =
      static_cast<double>(output.Product(0, 3) * RoundUp(output[3], ThisMachine().lanes)) *
      window.y.size * window.x.size * input[3] / machine.float_rate() /
      (bytes ? kBytesToFloats : 1);
  if (direct < kFewestCycles) return nullptr;
  int best = -1;
  double least = direct * kWorthwhile;
  std::optional<ByteSums> sums;
  for (int index = 0; index < std::ssize(simd::kWinogradSchemes); ++index) {
    const WinogradScheme& scheme = simd::kWinogradSchemes[index];
    if (scheme.bytes != bytes || !Fits(scheme, window)) continue;
    const double cycles = Winograd::Cycles(scheme, window, input, output);
    if (cycles >= least) continue;
    if (bytes && !sums) sums.emplace(source);
    if (sums && !sums->Fit(32 - scheme.lost_bits())) continue;
    best = index;
    least = cycles;
  }
  return best < 0 ? nullptr : std::make_unique<Winograd>(source, best, least, sums);
}

}  // namespace nnsl::cpu
