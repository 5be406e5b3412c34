// float32 convolutions with fewer multiplications. Tiles of the input are transformed, each
// position of the transform is multiplied by a matrix of its own, and the products are transformed
// back.
#include "plugins/onednn/simd/winograd.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "plugins/onednn/kernels/filter_product.h"
#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/machine.h"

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

// Row j evaluates a filter at point j, and divides by the product of that point's distances from
// the other finite ones, which the transforms of the input and the output leave out.
std::vector<float> FilterTransform(const WinogradScheme& scheme) {
  std::vector<double> points = {0};
  for (int pair = 0; pair < scheme.points() / 2 - 1; ++pair) {
    points.insert(points.end(), {scheme.Point(pair), -scheme.Point(pair)});
  }
  std::vector<float> matrix;
  for (const double point : points) {
    double divisor = 1;
    for (const double other : points) divisor *= other == point ? 1 : point - other;
    for (int k = 0; k < scheme.taps; ++k)
      matrix.push_back(static_cast<float>(std::pow(point, k) / divisor));
  }
  matrix.resize(matrix.size() + scheme.taps);
  matrix.back() = 1;  // At infinity, only the highest coefficient counts.
  return matrix;
}

// The units are the tiles.
class Winograd final : public Kernel {
 public:
  Winograd(const KernelSource& source, int scheme, double cycles)
      : scheme_(scheme),
        positions_(simd::kWinogradSchemes[scheme].positions()),
        window_(source.node.as<ir::Convolution>()->window),
        input_(source.input().shape),
        output_(source.output().shape),
        tiling_(simd::kWinogradSchemes[scheme], window_, source.output().shape),
        gemm_(Type::kFloat32, {tiling_.count, output_.channels}, {.run_length = input_.channels}),
        epilogue_(source),
        input_stride_(RoundUp(input_.channels, kLanes)),
        output_stride_(RoundUp(output_.channels, kLanes)) {
    const auto weight_bytes = static_cast<int64_t>(gemm_.packed_bytes()) * positions_;
    const bool shares_columns =
        SharesColumns(weight_bytes, tiling_.count * TileFloats(input_stride_) * 4);
    traits_ = {.name = "winograd",
               .units = tiling_.count,
               .slices = shares_columns ? gemm_.panels().size() : 1,
               .access = {Access::kWhole},
               .cycles = cycles};
    epilogue_.Describe(traits_);
    block_ = std::min(tiling_.count, BlockTiles(weight_bytes));

    const int64_t widest = std::max(input_.channels, output_.channels) * 4;
    ReserveScratch(epilogue_.scratch_bytes());
    discarded_ = ReserveScratch(widest);
    transformed_ = ReserveScratch(block_ * TileFloats(input_stride_) * 4);
    products_ = ReserveScratch(block_ * TileFloats(output_stride_) * 4);
    zeros_ = source.pool.Reserve(widest, [](std::byte*) {});
    biases_ = source.pool.ReserveCopy(source.input(2).data, source.input(2).bytes());
    weights_ = source.pool.Reserve(weight_bytes, [this, filter = source.input(1).as<float>()](
                                                     std::byte* packed) { Pack(filter, packed); });
  }

  // The expected cost, where each position's matrix also has to come from memory once.
  static double Cycles(const WinogradScheme& scheme, const ir::Window& window, const Shape& input,
                       const Shape& output) {
    constexpr double kCyclesPerTransformedVector = 4.5;
    constexpr double kMemoryBytesPerCycle = 8;
    const auto tiles = static_cast<double>(Tiling(scheme, window, output).count);
    const auto columns = static_cast<double>(RoundUp(output[3], ThisMachine().lanes));
    const double weights = scheme.positions() * columns * input[3];
    const double vectors = tiles * scheme.positions() * (input[3] + columns) / ThisMachine().lanes;
    return std::max(weights * tiles / ThisMachine().float_rate(),
                    weights * 4 / kMemoryBytesPerCycle) +
           vectors * kCyclesPerTransformedVector;
  }

  bool Run(const Task& task) const override {
    const Range panels = gemm_.panels().Piece(task.slice, task.slices);
    auto* transformed = task.Scratch<float>(transformed_);
    auto* products = task.Scratch<float>(products_);
    const int64_t blocks = CeilDivide(task.units.size(), block_);
    for (int64_t block = 0; block < blocks; ++block) {
      const Range tiles = task.units.Piece(block, blocks);
      for (int64_t i = 0; i < tiles.size(); ++i) {
        TransformInput(task, tiles.begin + i, transformed + i * TileFloats(input_stride_));
      }
      for (int64_t position = 0; position < positions_; ++position) {
        gemm_.Multiply({reinterpret_cast<std::byte*>(transformed + position * input_stride_),
                        tiles.size(), TileFloats(input_stride_) * 4},
                       task.Constant<std::byte>(weights_ + position * gemm_.packed_bytes()), panels,
                       {products + position * output_stride_, TileFloats(output_stride_)});
      }
      for (int64_t i = 0; i < tiles.size(); ++i) {
        TransformOutput(task, tiles.begin + i, products + i * TileFloats(output_stride_),
                        gemm_.ColumnsOf(panels));
      }
    }
    return true;
  }

 private:
  static constexpr int64_t kLanes = kVectorBytes / sizeof(float);

  struct Corner {
    int64_t image;
    int64_t y;
    int64_t x;
  };

  // One vector more keeps the tiles from falling into the same sets of the cache.
  int64_t TileFloats(int64_t stride) const { return positions_ * stride + kLanes; }

  // Weights that outgrow the cache are read once for each block, so then blocks should be large.
  int64_t BlockTiles(int64_t weight_bytes) const {
    const int64_t l2 = ThisMachine().l2_bytes;
    const int64_t tile_bytes = (TileFloats(input_stride_) + TileFloats(output_stride_)) * 4;
    const int64_t least = weight_bytes > 2 * l2 ? 64 : 24;
    return std::max(least, l2 / 4 / tile_bytes / 24 * 24);
  }

  Corner CornerOf(int64_t tile) const {
    const int64_t row = tile / tiling_.across;
    return {row / tiling_.down, row % tiling_.down * tiling_.height,
            tile % tiling_.across * tiling_.width};
  }

  void Pack(const float* filter, std::byte* packed) const {
    const WinogradScheme& scheme = simd::kWinogradSchemes[scheme_];
    const std::vector<float> matrix = FilterTransform(scheme);
    const int64_t taps = int64_t{window_.y.size} * window_.x.size;
    const int64_t depth = input_.channels;
    std::vector<float> weights(output_.channels * depth);
    for (int64_t position = 0; position < positions_; ++position) {
      std::vector<float> factors(taps);
      for (int64_t tap = 0; tap < taps; ++tap) {
        factors[tap] = matrix[position % scheme.points() * scheme.taps + tap % scheme.taps];
        if (scheme.square)
          factors[tap] *= matrix[position / scheme.points() * scheme.taps + tap / scheme.taps];
      }
      for (int64_t n = 0; n < output_.channels; ++n) {
        simd::CombineRows(filter + n * taps * depth, factors, depth, &weights[n * depth]);
      }
      gemm_.PackFloats({weights.data(), 1, depth}, nullptr,
                       packed + position * gemm_.packed_bytes());
    }
  }

  void TransformInput(const Task& task, int64_t tile, float* transform) const {
    const Corner corner = CornerOf(tile);
    const float* image =
        task.Input<float>(0) + corner.image * input_.height * input_.width * input_.channels;
    const Range rows = Cover(window_.y, {corner.y, corner.y + tiling_.height});
    const Range columns = Cover(window_.x, {corner.x, corner.x + tiling_.width});
    std::array<const float*, kMostPositions> pixels;
    const float** pixel = pixels.data();
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      for (int64_t x = columns.begin; x < columns.end; ++x) {
        const bool inside = y >= 0 && y < input_.height && x >= 0 && x < input_.width;
        *pixel++ = inside ? image + (y * input_.width + x) * input_.channels
                          : task.Constant<float>(zeros_);
      }
    }
    simd::TransformInputTile(scheme_, pixels.data(), input_.channels, transform, input_stride_);
  }

  void TransformOutput(const Task& task, int64_t tile, const float* products,
                       Range channels) const {
    const Corner corner = CornerOf(tile);
    const int64_t first = (corner.image * output_.height + corner.y) * output_.width + corner.x;
    const simd::Destination to = epilogue_.DestinationAt(task, first);
    const int64_t height = std::min(tiling_.height, output_.height - corner.y);
    const int64_t width = std::min(tiling_.width, output_.width - corner.x);
    std::array<float*, kMostPositions> pixels;
    std::array<const float*, kMostPositions> residuals;
    for (int64_t y = 0, i = 0; y < tiling_.height; ++y) {
      for (int64_t x = 0; x < tiling_.width; ++x, ++i) {
        const bool inside = y < height && x < width;
        const int64_t pixel = y * output_.width + x;
        pixels[i] = inside
                        ? static_cast<float*>(to.output) + pixel * to.output_pitch + channels.begin
                        : task.Scratch<float>(discarded_);
        residuals[i] = inside && to.residual != nullptr
                           ? static_cast<const float*>(to.residual) + pixel * to.residual_pitch +
                                 channels.begin
                           : task.Constant<float>(zeros_);
      }
    }
    simd::TransformOutputTile(scheme_, products + channels.begin, output_stride_, channels.size(),
                              task.Constant<float>(biases_) + channels.begin,
                              to.residual != nullptr ? residuals.data() : nullptr, to.stage,
                              pixels.data());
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
  int64_t input_stride_;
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
  if (source.input().type != Type::kFloat32 || narrower_residual ||
      std::min(input[3], output[3]) < ThisMachine().lanes)
    return nullptr;

  // The transforms round a little more, so a small gain or a small layer is not worth them.
  constexpr double kWorthwhile = 0.85;
  constexpr double kFewestCycles = 50000;
  const double direct =
      static_cast<double>(output.Product(0, 3) * RoundUp(output[3], ThisMachine().lanes)) *
      window.y.size * window.x.size * input[3] / ThisMachine().float_rate();
  if (direct < kFewestCycles) return nullptr;
  int best = -1;
  double least = direct * kWorthwhile;
  for (int scheme = 0; scheme < std::ssize(simd::kWinogradSchemes); ++scheme) {
    if (!Fits(simd::kWinogradSchemes[scheme], window)) continue;
    const double cycles = Winograd::Cycles(simd::kWinogradSchemes[scheme], window, input, output);
    if (cycles < least) {
      best = scheme;
      least = cycles;
    }
  }
  return best < 0 ? nullptr : std::make_unique<Winograd>(source, best, least);
}

}  // namespace nnsl::cpu
