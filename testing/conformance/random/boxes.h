// Boxes and scores for which no rounding can change what non-maximum suppression selects.
#ifndef NNSL_TESTING_CONFORMANCE_RANDOM_BOXES_H_
#define NNSL_TESTING_CONFORMANCE_RANDOM_BOXES_H_

#include <vector>

#include "testing/conformance/random/dice.h"

namespace nnsl::conformance {

// The intersection over union of two clustered boxes is 0 or above 0.7: far from this.
inline constexpr double kOverlapLimit = 0.375;

// Distinct scores are multiples of 1/256 in [0.5, 1): never equal to this.
inline constexpr double kScoreThreshold = 0.625 + 1.0 / 512;

inline constexpr int kClusterPitch = 32;

// The two corners of each box, as whole numbers below 100.
inline std::vector<double> ClusteredBoxes(Dice& dice, int count) {
  std::vector<double> corners;
  for (int box = 0; box < count; ++box) {
    const int first = kClusterPitch * dice.Between(0, 2) + 4;
    const int second = kClusterPitch * dice.Between(0, 1) + 4;
    for (const int corner : {first, second, first + 20, second + 20}) {
      corners.push_back(corner + dice.Between(0, 1));
    }
  }
  return corners;
}

// Up to 128 scores.
inline std::vector<double> DistinctScores(Dice& dice, int count) {
  std::vector<double> scores;
  for (const int level : dice.Permutation(128)) scores.push_back(0.5 + level / 256.0);
  scores.resize(count);
  return scores;
}

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RANDOM_BOXES_H_
