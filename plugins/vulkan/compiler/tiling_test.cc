#include "plugins/vulkan/compiler/tiling.h"

#include <gtest/gtest.h>

#include <random>

#include "absl/strings/str_cat.h"

namespace nnsl::vulkan {
namespace {

// What shaders/product.comp relies on.
void ExpectSound(const Tiling& tiling, int64_t quad_bytes, const std::optional<MatrixShape>& matrix,
                 const Capabilities& device) {
  const int64_t units =
      tiling.rows / tiling.block_rows * (tiling.columns / tiling.block_columns) * tiling.slices;
  EXPECT_EQ(tiling.threads, units * (matrix ? device.subgroup_size : 1));
  EXPECT_LE(tiling.threads, device.max_threads);
  EXPECT_LE(tiling.SharedBytes(quad_bytes), device.shared_bytes);
  EXPECT_EQ(tiling.rows % tiling.block_rows, 0);
  EXPECT_EQ(tiling.columns % tiling.block_columns, 0);
  EXPECT_EQ(tiling.columns % 4, 0);
  EXPECT_EQ(tiling.depth % (tiling.slices * (matrix ? matrix->depth / 4 : 1)), 0);
  EXPECT_GE(tiling.stride, tiling.depth);
  if (!matrix) return;
  EXPECT_EQ(tiling.block_rows % matrix->rows, 0);
  EXPECT_EQ(tiling.stride * quad_bytes % 16, 0);
}

TEST(TilingTest, FitsEveryDevice) {
  std::mt19937 random(1);  // NOLINT(cert-*): the same cases every time.
  const auto power = [&](int low, int high) { return 1U << (low + random() % (high - low + 1)); };
  const auto extent = [&] { return static_cast<int64_t>(1 + random() % power(0, 16)); };
  for (int trial = 0; trial < 20000 && !HasFailure(); ++trial) {
    Capabilities device = {.max_threads = power(7, 8),
                           .shared_bytes = power(14, 16),
                           .busy_groups = power(0, 8),
                           .subgroup_size = power(3, 6)};
    device.max_subgroups = device.max_threads / device.subgroup_size;
    std::optional<MatrixShape> matrix;
    if (trial % 2 == 0) matrix = {power(2, 5), power(2, 5), power(2, 5)};
    const int64_t quad_bytes = power(2, matrix ? 3 : 4);
    const ProductSize size = {power(0, 3), extent(), extent(), extent()};
    SCOPED_TRACE(absl::StrCat("trial ", trial));
    ExpectSound(ChooseTiling(size, quad_bytes, matrix, device), quad_bytes, matrix, device);
  }
}

TEST(TilingTest, SpreadsASmallLayerOverTheDevice) {
  const Capabilities device = {.max_threads = 256, .shared_bytes = 49152, .busy_groups = 128};
  const ProductSize classifier = {.batches = 1, .rows = 1, .columns = 1000, .quads = 320};
  const Tiling spread = ChooseTiling(classifier, 16, std::nullopt, device);
  EXPECT_GE(spread.Groups(classifier), 60);
  EXPECT_EQ(spread.threads, 256);

  const ProductSize large = {.batches = 1, .rows = 4096, .columns = 4096, .quads = 1024};
  const Tiling square = ChooseTiling(large, 16, std::nullopt, device);
  EXPECT_EQ(square.rows * square.columns, 64 * 64);
  EXPECT_EQ(square.slices, 1);
}

}  // namespace
}  // namespace nnsl::vulkan
