// Examples of the operations on bounding boxes.
#include "hal/ops/examples/example.h"

namespace nnsl::examples {

Examples DetectionExamples() {
  const auto eighths = [](const Shape& shape, Elements steps) {
    return Value(Type::kUint16, shape, steps, 0.125);
  };
  // The second overlaps the first by one half, and the third is apart. Class 0 is the background.
  const Value boxes =
      F32({3, 8}, {0, 0, 0, 0, 0, 0, 4, 4, 0, 0, 0, 0, 0, 0, 4, 2, 0, 0, 0, 0, 8, 8, 9, 9});
  const Value scores = F32({3, 2}, {1, 0.75, 1, 0.5, 1, 0.375});
  const Value anchors = F32({3, 4}, {2, 2, 4, 4, 2, 1, 4, 2, 9, 9, 2, 2});
  const Value three_classes = F32({1, 3, 3}, {1, 0.75, 0, 1, 0, 0.5, 1, 0.25, 0});
  const Value ramp = F32({1, 2, 4, 1}, {0, 1, 2, 3, 10, 11, 12, 13});
  const Value corners = F32({3, 4}, {4, 2, 0, 0, 0, 0, 4, 4, 8, 8, 9, 9});
  return {
      {ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM,
       {F32({1, 4}, {2, 2, 6, 4}), F32({1, 8}, {0.5, 0, 0, 0, 0, 0, 0, 1}), List({1}),
        F32({2, 2}, {0, 0, 5, 7})},
       {F32({1, 8}, {4, 2, 7, 4, 2, 0.2817182, 6, 5})}},
      {ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM,
       {eighths({1, 4}, {0, 0, 16, 16}), U8({1, 4}, {1, 0, 0, 0}, 0.25), List({0}),
        eighths({1, 2}, {80, 80})},
       {eighths({1, 4}, {4, 0, 20, 16})}},
      {ANEURALNETWORKS_BOX_WITH_NMS_LIMIT,
       {scores, boxes, List({0, 0, 0}), 0.125, -1, 0, 0.5, 1.0, 0.125},
       {F32({2}, {0.75, 0.375}), F32({2, 4}, {0, 0, 4, 4, 8, 8, 9, 9}), List({1, 1}),
        List({0, 0})}},
      {ANEURALNETWORKS_BOX_WITH_NMS_LIMIT,
       {scores, boxes, List({0, 0, 3}), 0.125, 2, 1, 0.5, 1.0, 0.125},
       {F32({3}, {0.75, 0.25, 0.375}), F32({3, 4}, {0, 0, 4, 4, 0, 0, 4, 2, 8, 8, 9, 9}),
        List({1, 1, 1}), List({0, 0, 3})}},
      {ANEURALNETWORKS_BOX_WITH_NMS_LIMIT,
       {scores, boxes, List({0, 0, 0}), 0.875, -1, 2, 0.5, 1.0, 0.125},
       {F32({0}), F32({0, 4}), I32({0}), I32({0})}},
      {ANEURALNETWORKS_GENERATE_PROPOSALS,
       {F32({1, 1, 3, 1}, {0.5, 0.75, 0.25}), F32({1, 1, 3, 4}), F32({1, 4}, {0, 0, 6, 2}),
        F32({1, 2}, {9, 9}), 1.0, 2.0, 0, 0, 0.625, 1.0, false},
       {F32({3}, {0.75, 0.5, 0.25}), F32({3, 4}, {2, 0, 8, 2, 0, 0, 6, 2, 4, 0, 9, 2}),
        List({0, 0, 0})}},
      {ANEURALNETWORKS_GENERATE_PROPOSALS,
       {F32({1, 1, 1, 3}, {0.5, 0.75, 0.25}), F32({1, 4, 1, 3}), F32({1, 4}, {0, 0, 6, 2}),
        F32({1, 2}, {9, 9}), 1.0, 2.0, 2, 0, 0.5, 1.0, true},
       {F32({1}, {0.75}), F32({1, 4}, {2, 0, 8, 2}), List({0})}},
      {ANEURALNETWORKS_DETECTION_POSTPROCESSING,
       {three_classes, F32({1, 3, 4}), anchors, 1.0, 1.0, 1.0, 1.0, false, 3, 1, 1, 0.125, 0.5,
        false},
       {F32({1, 3}, {0.75, 0.25}), F32({1, 3, 4}, {0, 0, 4, 4, 8, 8, 10, 10}), I32({1, 3}),
        List({2})}},
      {ANEURALNETWORKS_DETECTION_POSTPROCESSING,
       {three_classes, F32({1, 3, 4}, {1}), anchors, 4.0, 1.0, 1.0, 1.0, true, 2, 1, 1, 0.125, 0.25,
        true},
       {F32({1, 2}, {0.75, 0.5}), F32({1, 2, 4}, {1, 0, 5, 4, 0, 0, 4, 2}), I32({1, 2}, {1, 2}),
        List({2})}},
      {ExtensionCode(NNSL_NON_MAX_SUPPRESSION),
       {corners, F32({3}, {0.5, 0.75, 0.25}), 3, 0.5, 0.0, 0.0},
       {List({1, 2, 0}), F32({3}, {0.75, 0.25}), List({2})}},
      {ExtensionCode(NNSL_NON_MAX_SUPPRESSION),
       {corners, F32({3}, {0.5, 0.75, 0.25}), 3, 1.0, 0.0, 0.125},
       {List({1, 2, 0}), F32({3}, {0.75, 0.25, 0.1839397}), List({3})}},

      {ANEURALNETWORKS_ROI_ALIGN,
       {ramp, F32({1, 4}, {0, 0, 4, 2}), List({0}), 1, 2, 2.0, 2.0, 1, 0, false},
       {F32({1, 1, 2, 1}, {5.5, 6.5})}},
      {ANEURALNETWORKS_ROI_ALIGN,
       {ramp, F32({0, 4}), I32({0}), 1, 2, 2.0, 2.0, 1, 0, false},
       {F32({0, 1, 2, 1})}},
      {ANEURALNETWORKS_ROI_POOLING,
       {ramp, F32({1, 4}, {0, 0, 3, 0}), List({0}), 1, 2, 1.0, 1.0, false},
       {F32({1, 1, 2, 1}, {1, 3})}},
      // The peak of 8 - (x - 1.25)^2 - (y - 1)^2.
      {ANEURALNETWORKS_HEATMAP_MAX_KEYPOINT,
       {F32({1, 3, 3, 1}, {5.4375, 6.9375, 6.4375, 6.4375, 7.9375, 7.4375, 5.4375, 6.9375, 6.4375}),
        F32({1, 4}, {10, 20, 22, 26}), false},
       {F32({1, 1}, {8}), F32({1, 1, 2}, {17, 23})}},
  };
}

}  // namespace nnsl::examples
