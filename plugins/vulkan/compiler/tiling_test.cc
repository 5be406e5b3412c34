#include "plugins/vulkan/compiler/tiling.h"

#include <gtest/gtest.h>

#include <random>

#include "absl/strings/str_cat.h"

namespace nnsl::vulkan {
namespace {

// What shaders/product.comp relies on.
void ExpectSound(const Tiling& tiling, const ProductSize& size, const Multiplier& multiplier,
                 const Capabilities& device) {
  const auto& [quad_bytes, matrix] = multiplier;
  const int64_t units =
      tiling.rows / tiling.block_rows * (tiling.columns / tiling.block_columns) * tiling.slices;
  EXPECT_EQ(tiling.threads, units * (matrix ? device.subgroup_size : 1));
  EXPECT_LE(tiling.threads, device.max_threads);
  EXPECT_LE(tiling.SharedBytes(size, quad_bytes), device.shared_bytes);
  EXPECT_EQ(tiling.rows % tiling.block_rows, 0);
  EXPECT_EQ(tiling.columns % tiling.block_columns, 0);
  EXPECT_EQ(tiling.block_columns % 4, 0);
  EXPECT_EQ(tiling.threads % (tiling.columns / 4), 0);
  EXPECT_EQ(tiling.depth % (tiling.slices * (matrix ? matrix->depth / 4 : 1)), 0);
  EXPECT_GE(tiling.stride, tiling.depth);
  if (!matrix) return;
  EXPECT_EQ(tiling.block_rows % matrix->rows, 0);
  EXPECT_EQ(tiling.block_columns % matrix->columns, 0);
  EXPECT_EQ(tiling.stride * quad_bytes % 16, 0);
}

TEST(TilingTest, FitsEveryDevice) {
  std::mt19937 random(1);  // NOLINT(cert-*): the same cases every time.
  const auto power = [&](int low, int high) { return 1U << (low + random() % (high - low + 1)); };
  const auto extent = [&] { return static_cast<int64_t>(1 + random() % power(0, 16)); };
  for (int trial = 0; trial < 5000 && !HasFailure(); ++trial) {
    Capabilities device = {.max_threads = power(7, 9),
                           .shared_bytes = power(14, 16),
                           .cores = power(0, 8),
                           .subgroup_size = power(3, 6)};
    device.max_subgroups = device.max_threads / device.subgroup_size;
    std::optional<MatrixShape> matrix;
    if (trial % 2 == 0) matrix = {power(2, 5), power(2, 5), power(2, 5)};
    const Multiplier multiplier = {power(2, matrix ? 3 : 4), matrix};
    const ProductSize size = {power(0, 3), extent(), extent(), extent()};
    SCOPED_TRACE(absl::StrCat("trial ", trial));
    ExpectSound(ChooseTiling(size, multiplier, device), size, multiplier, device);
  }
}

TEST(TilingTest, SpreadsASmallLayerOverTheDevice) {
  const Capabilities device = {.max_threads = 256, .shared_bytes = 49152, .cores = 128};
  const ProductSize classifier = {.batches = 1, .rows = 1, .columns = 1000, .quads = 320};
  const Tiling spread = ChooseTiling(classifier, {16}, device);
  EXPECT_GE(spread.Groups(classifier), 60);
  EXPECT_GE(spread.slices, 16);

  const ProductSize large = {.batches = 1, .rows = 4096, .columns = 4096, .quads = 1024};
  const Tiling square = ChooseTiling(large, {16}, device);
  EXPECT_GE(square.rows * square.columns, 64 * 64);
  EXPECT_EQ(square.slices, 1);
}

}  // namespace
}  // namespace nnsl::vulkan
