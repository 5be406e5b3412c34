#include "plugins/reference/fingerprint.h"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

namespace nnsl::reference {
namespace {

// The values are TensorFlow's, from tf.fingerprint. The lengths lie on both sides of each case.
TEST(Fingerprint64, AgreesWithFarmHash) {
  constexpr std::pair<size_t, uint64_t> kCases[] = {
      {4, 0xcc1e778137ae6d69},   {7, 0x960838fbc6d9c975},   {8, 0x7d507025ed4eecfd},
      {16, 0xd836480326a974d6},  {17, 0x5cded6cb65c9dac6},  {32, 0xa03300e1b2be6da7},
      {33, 0x839154ca67815696},  {64, 0x000f03eac52d3535},  {65, 0xfb360c5023f60db6},
      {128, 0x33ef435f17af1739}, {129, 0xc30a81b637d2e4dd}, {200, 0x51320a19a60cbd6e},
  };
  for (const auto& [length, expected] : kCases) {
    std::vector<std::byte> key(length);
    for (size_t i = 0; i < length; ++i) key[i] = static_cast<std::byte>(i * 37 + 11);
    EXPECT_EQ(Fingerprint64(key), expected) << length;
  }
}

}  // namespace
}  // namespace nnsl::reference
