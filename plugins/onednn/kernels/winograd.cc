// Convolutions with fewer multiplications. Tiles of the input are transformed, each
// position of the transform is multiplied by a matrix of its own, and the products are transformed
// back.
#include "plugins/onednn/simd/winograd.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "plugins/onednn/kernels/filter_product.h"
#include "plugins/onednn/kernels/tiles.h"
#include "plugins/onednn/machine.h"
#include "plugins/onednn/pages.h"

namespace nnsl::cpu {
namespace {

using simd::WinogradScheme;

// How a scheme covers an output.
struct Tiling {
  Tiling(const WinogradScheme& scheme, const ir::Window& window, const Shape& output)
      : y(SideOf(scheme, window.y)),
        x(SideOf(scheme, window.x)),
        down(y.Count(output[1])),
        across(x.Count(output[2])),
        count(output[0] * down * across) {}

  static Side SideOf(const WinogradScheme& scheme, const ir::WindowAxis& axis) {
    return axis.size > 1 ? Side{scheme.outputs, axis.dilation} : Side{1, 1};
  }

  Side y;  // Of one tile's outputs.
  Side x;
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
    filter.Unload();  // With a cache, nothing will pack it.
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
        output_stride_(RoundUp(gemm_.widest_panel() * 4, kVectorBytes)),
        prefetches_(std::cmp_greater(source.input().bytes() + source.output().bytes(),
                                     ThisMachine().l2_bytes)) {
    const auto weight_bytes = static_cast<int64_t>(gemm_.packed_bytes()) * positions_;
    const bool shares_columns =
        SharesColumns(weight_bytes, tiling_.count * TileBytes(input_stride_));
    traits_ = {.name = "winograd",
               .units = tiling_.count,
               .slices = shares_columns ? gemm_.panels().size() : 1,
               .access = {Access::kWhole},
               .cycles = cycles};
    epilogue_.Describe(traits_);
    PlacePanels();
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
    const double products = weights * tiles / ThisMachine().float_rate();
    const double fetches = weights * 4 / kMemoryBytesPerCycle;
    // Words take up to eight times the memory of bytes, so they must win with no overlap of the
    // two.
    return (scheme.bytes ? products + fetches : std::max(products, fetches)) +
           vectors * kCyclesPerTransformedVector;
  }

  bool Run(const Task& task) const override {
    const Range panels = gemm_.panels().Piece(task.slice, task.slices);
    const simd::Destination to = epilogue_.DestinationAt(task, 0);
    const auto* zeros = task.Constant<std::byte>(zeros_);
    Tensors tensors = {
        {input_,
         task.Input<void>(0),
         input_.channels * element_bytes_,
         {tiling_.y.pixels + window_.y.size - 1, tiling_.y.spacing},
         {tiling_.x.pixels + window_.x.size - 1, tiling_.x.spacing},
         zeros},
        {output_, to.output, to.output_pitch * element_bytes_, tiling_.y, tiling_.x,
         task.Scratch<void>(discarded_)},
        {output_, to.residual, to.residual_pitch * element_bytes_, tiling_.y, tiling_.x, zeros},
        to};
    const int64_t blocks = CeilDivide(task.units.size(), block_);
    for (int64_t block = 0; block < blocks; ++block) {
      const Range tiles = task.units.Piece(block, blocks);
      ForEachTile(tiles, [&](int64_t i, Corner corner) {
        simd::TransformInputTile(
            scheme_, tensors.input.At(WindowOf(corner)), input_.channels,
            task.Scratch<std::byte>(transformed_) + i * TileBytes(input_stride_), input_stride_);
      });
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        MultiplyPanel(task, tensors, tiles, panel, panel + 1 == panels.end && block + 1 < blocks);
        TransformOutputs(task, tensors, tiles, gemm_.ColumnsOf({panel, panel + 1}));
      }
      if (epilogue_.has_tail()) Finish(task, tiles, gemm_.ColumnsOf(panels));
    }
    return true;
  }

 private:
  struct Tensors {
    Tiles input;
    Tiles output;
    Tiles residual;
    simd::Destination destination;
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
    return {row / tiling_.down, tiling_.y.Start(row % tiling_.down),
            tiling_.x.Start(tile % tiling_.across)};
  }

  Corner Next(Corner at) const {
    if (const int64_t x = tiling_.x.After(at.x); x < output_.width) return {at.image, at.y, x};
    if (const int64_t y = tiling_.y.After(at.y); y < output_.height) return {at.image, y, 0};
    return {at.image + 1, 0, 0};
  }

  Corner WindowOf(Corner at) const {
    return {at.image, at.y - window_.y.padding, at.x - window_.x.padding};
  }

  // Calls body(its position among them, its corner in the output) for each of some tiles.
  template <typename Body>
  void ForEachTile(Range tiles, const Body& body) const {
    Corner corner = CornerOf(tiles.begin);
    for (int64_t i = 0; i < tiles.size(); ++i, corner = Next(corner)) body(i, corner);
  }

  // The weights lie in the order of their use: each panel has all its positions side by side.
  void PlacePanels() {
    for (int64_t index = 0; index < gemm_.panels().size(); ++index) {
      const Range bytes = gemm_.BytesOf(index);
      for (int64_t position = 0; position < positions_; ++position) {
        simd::Panel& panel = panels_.emplace_back(gemm_.panel(index));
        panel.offset = bytes.begin * positions_ + position * bytes.size();
        panel.first_column = position * output_stride_ / 4;
        panel.row_offset = position * input_stride_;
      }
    }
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
    for (int64_t panel = 0; panel < gemm_.panels().size(); ++panel) {
      const Range part = gemm_.BytesOf(panel);
      for (int64_t done = 0; done < part.size(); done += kPiece) {
        for (int64_t position = 0; position < positions_; ++position) {
          simd::CombineRows(scheme.bytes, plain.data() + part.begin + done, bytes,
                            std::span(factors).subspan(position * taps, taps),
                            std::min(kPiece, part.size() - done),
                            packed + panels_[panel * positions_ + position].offset + done);
        }
      }
    }
  }

  // The transforms have too little arithmetic to hide a wait for memory, so what they will need of
  // large tensors is fetched between the products: this panel's pixels, and the next block's input.
  void MultiplyPanel(const Task& task, const Tensors& tensors, Range tiles, int64_t panel,
                     bool fetches_input) const {
    const Range columns = gemm_.ColumnsOf({panel, panel + 1});
    const Range bytes = {columns.begin * element_bytes_, columns.end * element_bytes_};
    const auto multiply = [&](int64_t first, int64_t count) {
      gemm_.MultiplyPanels(
          {task.Scratch<std::byte>(transformed_), tiles.size(), TileBytes(input_stride_)},
          task.Constant<std::byte>(weights_),
          {&panels_[panel * positions_ + first], static_cast<size_t>(count)},
          {task.Scratch<std::byte>(products_), TileBytes(output_stride_) / 4});
    };
    if (!prefetches_) return multiply(0, positions_);
    Corner present = CornerOf(tiles.begin);
    Corner future = CornerOf(tiles.end);
    for (int64_t position = 0, fetched = 0; position < positions_; ++position) {
      for (; fetched * positions_ < (position + 1) * tiles.size(); ++fetched) {
        tensors.output.Prefetch(present, 0, bytes);
        if (tensors.destination.residual != nullptr) tensors.residual.Prefetch(present, 0, bytes);
        if (fetches_input && tiles.end + fetched < task.units.end) {
          tensors.input.Prefetch(WindowOf(future),
                                 future.x < tiling_.x.spacing ? 0 : window_.x.size - 1,
                                 {0, input_.channels * element_bytes_});
        }
        present = Next(present);
        future = Next(future);
      }
      multiply(position, 1);
    }
  }

  void TransformOutputs(const Task& task, Tensors& tensors, Range tiles, Range channels) const {
    const float* biases = task.Constant<float>(biases_) + channels.begin;
    const int64_t first_byte = channels.begin * element_bytes_;
    ForEachTile(tiles, [&](int64_t i, Corner corner) {
      simd::TransformOutputTile(
          scheme_, {.transform = task.Scratch<std::byte>(products_) + i * TileBytes(output_stride_),
                    .stride = output_stride_,
                    .channels = channels.size(),
                    .biases = biases,
                    .factors = biases + output_.channels,
                    .stage = tensors.destination.stage,
                    .residuals = tensors.destination.residual != nullptr
                                     ? tensors.residual.At(corner, first_byte)
                                     : simd::Pixels(),
                    .pixels = tensors.output.At(corner, first_byte)});
    });
  }

  void Finish(const Task& task, Range tiles, Range channels) const {
    ForEachTile(tiles, [&](int64_t, Corner corner) {
      const int64_t end = std::min(corner.y + tiling_.y.stretch(), output_.height);
      for (int64_t y = corner.y; y < end; y += tiling_.y.spacing) {
        const int64_t pixel = (corner.image * output_.height + y) * output_.width + corner.x;
        simd::Destination row = epilogue_.DestinationAt(task, pixel);
        row.output_pitch *= tiling_.x.spacing;
        epilogue_.Finish(row, tiling_.x.Inside(corner.x, output_.width).size(), channels,
                         task.Scratch<std::byte>());
      }
    });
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
  int64_t input_stride_;   // In bytes, from one position of a transform to the next.
  int64_t output_stride_;  // Products are kept for one panel at a time.
  bool prefetches_;
  std::vector<simd::Panel> panels_;  // For each of the matrix's, one for each position.
  int64_t block_ = 0;
  size_t discarded_ = 0;  // In the scratch area, as are the next two.
  size_t transformed_ = 0;
  size_t products_ = 0;
  size_t zeros_ = 0;  // In the pool, as are the next two.
  size_t biases_ = 0;
  size_t weights_ = 0;
};

bool Fits(const WinogradScheme& scheme, const ir::Window& window) {
  const auto [shorter, longer] = std::minmax(window.y.size, window.x.size);
  return window.y.stride == 1 && window.x.stride == 1 && longer == scheme.taps &&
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
  // Transformed bytes are words.
  if (narrower_residual || IsHybrid(source.graph, source.node) || (bytes && !machine.fast_words) ||
      input[3] < machine.lanes * (bytes ? 2 : 1) || output[3] < machine.lanes) {
    return nullptr;
  }

  // The transforms round a little more, so a small gain or a small layer is not worth them.
  constexpr double kWorthwhile = 0.85;
  const double bytes_to_floats = machine.pairs_only ? 2.3 : 4;  // In speed, where words are 2.
  constexpr double kFewestCycles = 50000;
  const double direct =
      static_cast<double>(output.Product(0, 3) * RoundUp(output[3], ThisMachine().lanes)) *
      window.y.size * window.x.size * input[3] / machine.float_rate() /
      (bytes ? bytes_to_floats : 1);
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
