// Bounding boxes, and the greedy selection of those that do not overlap.
#ifndef NNSL_PLUGINS_REFERENCE_BOX_H_
#define NNSL_PLUGINS_REFERENCE_BOX_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "plugins/reference/tensor.h"

namespace nnsl::reference {

// In float32, so that an overlap which equals a threshold compares as equal. Only Clipped tells the
// axes apart, so operations that put y first use the same fields the other way round.
struct Box {
  float left, top, right, bottom;

  // The tensor is seen as rows of four.
  static Box Read(const Input& tensor, int64_t row);
  void Write(const Output& tensor, int64_t row) const;

  static Box Around(float x, float y, float width, float height);
  float width() const { return right - left; }
  float height() const { return bottom - top; }

  // Moves the centre by multiples of the size, and multiplies the size by exponentials.
  Box Adjusted(float dx, float dy, float log_width, float log_height) const;
  Box Clipped(float image_width, float image_height) const;
};

// Intersection over union. 0 if either has no area.
float Overlap(const Box& a, const Box& b);

// One element of a tensor of batch indices, checked against the number of images.
absl::StatusOr<int32_t> ReadBatchIndex(const Input& indices, int64_t box, int32_t images);

struct Candidate {
  Box box;
  float score;
  int64_t index;  // The caller's.
};

// The new score of a candidate that overlaps a selected one by that much, or nothing to drop it.
using Rescore = std::function<std::optional<float>(float score, float overlap)>;

// Drops a candidate whose overlap reaches the threshold.
Rescore DropFrom(float threshold);

// Selects the best candidate (of equals, the first), rescores the others, and repeats.
std::vector<Candidate> Suppress(std::vector<Candidate> candidates, int32_t limit,
                                const Rescore& rescore);

// The best `limit`, in descending order of score. Equals keep their order.
std::vector<Candidate> Best(std::vector<Candidate> candidates, int32_t limit);

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_BOX_H_
