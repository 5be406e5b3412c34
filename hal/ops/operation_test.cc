// Particular answers of operation.h: messages, feature levels, parameters and work.
#include "hal/ops/operation.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "hal/graph/status.h"
#include "hal/ops/examples/example_graph.h"

namespace nnsl::examples {
namespace {

struct Refusal {
  Example example;
  std::string reason;
};

const Value kAny = F32(Shape::UnknownRank());
const Value kImage = F32({1, 4, 4, 2});

Value AnyU8(float scale, int32_t zero_point = 0) {
  return U8(Shape::UnknownRank(), {}, scale, zero_point);
}

void ExpectRefusal(const absl::Status& status, const Refusal& refusal) {
  EXPECT_EQ(ToResultCode(status), ANEURALNETWORKS_BAD_DATA) << refusal.example;
  EXPECT_EQ(status.message(),
            OperationName(refusal.example.code) + " (operation 7): " + refusal.reason);
}

TEST(Validate, NamesTheOperandAndTheRule) {
  const Value byte = U8({1}, {}, 0.5);
  const Refusal refusals[] = {
      {{ANEURALNETWORKS_ADD, {kAny, kAny}, {kAny}}, "the number of inputs is 2, but must be 3"},
      {{ANEURALNETWORKS_CONV_2D, {kAny}, {kAny}},
       "the number of inputs is 1, but must be 7, 8, 10, 11 or 13"},
      {{ANEURALNETWORKS_CONCATENATION, {0}, {kAny}},
       "the number of inputs is 1, but must be 2 or more"},
      {{ANEURALNETWORKS_FLOOR, {I32({1})}, {kAny}},
       "input 0 (input) has type TENSOR_INT32, but must be TENSOR_FLOAT32 or TENSOR_FLOAT16"},
      {{ANEURALNETWORKS_RESIZE_BILINEAR, {kAny, 2.0, 2}, {kAny}},
       "input 2 (height_scale) has type INT32, but must be FLOAT32"},
      {{ANEURALNETWORKS_RELU, {F32({1, 1, 1, 1, 1})}, {kAny}},
       "input 0 (input) has rank 5, but must have rank 1 to 4"},
      {{ANEURALNETWORKS_FULLY_CONNECTED, {kAny, kAny, F32({1, 1}), 0}, {kAny}},
       "input 2 (bias) has rank 2, but must have rank 1"},
      {{ANEURALNETWORKS_FULLY_CONNECTED, {kAny, F32({2, 3}), F32({3}), 0}, {kAny}},
       "bias has shape [3], but must have [2]"},
      {{ANEURALNETWORKS_FULLY_CONNECTED, {F32({2, 2}), F32({2, 3}), kAny, 0}, {kAny}},
       "an input of shape [2, 2] does not divide into rows of 3"},
      {{ANEURALNETWORKS_CAST, {F32({2, 3})}, {I32({3, 2})}},
       "the output has shape [3, 2], but must have [2, 3]"},
      {{ANEURALNETWORKS_MUL, {byte, byte, 0}, {AnyU8(0.25)}},
       "output scale 0.25 must exceed the product of the inputs' scales, 0.25"},
      {{ANEURALNETWORKS_DEPTHWISE_CONV_2D,
        {AnyU8(1), PerChannel({1, 1, 1, 1}, {}, 0, {1}), I32({1}), 1, 1, 1, 1, 0},
        {AnyU8(1)}},
       "the filter is quantized along axis 0, not 3"},
      {{ANEURALNETWORKS_PACK, {0, byte, U8({1}, {}, 0.5, 1)}, {AnyU8(0.5)}},
       "input 2 (input) has scale 0.5 and zero point 1, but must have 0.5 and 0, to be quantized "
       "as the main operand"},
      {{ANEURALNETWORKS_PACK, {0, kAny, F32({2})}, {F32({2})}},
       "the ranks of shapes [2] and [2] do not agree"},
      {{ANEURALNETWORKS_MIRROR_PAD, {F32({2}), I32({2, 2}), 0}, {kAny}},
       "paddings has shape [2, 2], but must have [1, 2]"},
      {{ANEURALNETWORKS_REVERSE, {kAny, I32({2})}, {kAny}},
       "axis has shape [2], but must have [1]"},
  };
  for (const Refusal& refusal : refusals) {
    ExpectRefusal(Validate(ExampleGraph(refusal.example).operation()), refusal);
  }
}

// Validate passes each of these, as Android's does.
TEST(InferShapes, NamesTheValueAndTheRule) {
  constexpr int kHuge = 2'000'000'000;
  const Value bytes = U8({1, 1}, {}, 0.5);
  const Value filter = F32({1, 3, 3, 2});
  const Value one = F32({1, 1});
  const std::string too_large =
      "output 0 (output) would be too large: a tensor holds less than 4 GiB, and has extents below "
      "2147483647";
  const Refusal refusals[] = {
      {{ANEURALNETWORKS_ADD, {F32({2}), F32({3}), 0}, {kAny}},
       "shapes [2] and [3] do not broadcast"},
      {{ANEURALNETWORKS_ADD, {one, one, 4}, {kAny}}, "activation is 4, but must be from 0 to 3"},
      {{ANEURALNETWORKS_ADD, {I32({1}), I32({1}), 1}, {I32({1})}},
       "an activation cannot be applied to TENSOR_INT32"},
      {{ANEURALNETWORKS_ADD, {one, None(), 0}, {kAny}},
       "input 1 (b) is required, but has no value"},
      {{ANEURALNETWORKS_ADD, {one, F32({kUnknown}), 0}, {kAny}}, "input 1 (b) is not known yet"},
      {{ANEURALNETWORKS_SOFTMAX, {bytes, 1.0}, {AnyU8(1)}},
       "output 0 (output) has scale 1 and zero point 0, but must have 0.00390625 and 0, to be "
       "quantized over [0, 1)"},
      {{ANEURALNETWORKS_SOFTMAX, {one, 0.0}, {kAny}}, "beta is 0, but must be positive"},
      {{ANEURALNETWORKS_SOFTMAX, {one, 1.0, -3}, {kAny}}, "axis -3 is out of range for rank 2"},
      {{ANEURALNETWORKS_CONV_2D,
        {F32({1, 4, 4, 32}), F32({1, 1, 1, 16}), F32({1}), 1, 1, 1, 0},
        {kAny}},
       "filter depth 16 does not match input depth 32"},
      {{ANEURALNETWORKS_CONV_2D, {kImage, filter, F32({2}), 1, 1, 1, 0}, {kAny}},
       "bias has shape [2], but must have [1]"},
      {{ANEURALNETWORKS_CONV_2D, {kImage, filter, F32({1}), 1, 0, 1, 0}, {kAny}},
       "stride_x is 0, but must be at least 1"},
      {{ANEURALNETWORKS_CONV_2D, {kImage, filter, F32({1}), 3, 1, 1, 0}, {kAny}},
       "padding_scheme is 3, but must be from 1 to 2"},
      {{ANEURALNETWORKS_CONV_2D, {kImage, filter, F32({1}), 2, 1, 1, 0, false, 1, 2}, {kAny}},
       "filter height 5 exceeds padded input height 4"},
      {{ANEURALNETWORKS_CONV_2D, {kImage, filter, F32({1}), kHuge, kHuge, 0, 0, 1, 1, 0}, {kAny}},
       too_large},
      {{ANEURALNETWORKS_DEPTHWISE_CONV_2D, {kImage, filter, F32({2}), 1, 1, 1, 2, 0}, {kAny}},
       "filter depth 2 does not match input depth 2 times depth_multiplier 2"},
      {{ANEURALNETWORKS_TRANSPOSE_CONV_2D,
        {kImage, filter, F32({1}), List({1, 9, 8, 1}), 1, 2, 2, 0, false},
        {kAny}},
       "output_shape [1, 9, 8, 1] needs an input of 5 by 4, not 4 by 4"},
      {{ANEURALNETWORKS_FULLY_CONNECTED, {bytes, bytes, I32({1}, {}, 0.5), 0}, {AnyU8(1)}},
       "bias scale 0.5 is not the product of the input's and the weights' scales, 0.25"},
      {{ANEURALNETWORKS_BATCH_MATMUL, {F32({2, 3}), F32({2, 3})}, {kAny}},
       "the left side's 3 columns do not match the right side's 2 rows"},
      {{ANEURALNETWORKS_MAX_POOL_2D, {kImage, 2, 0, 0, 0, 1, 1, 2, 2, 0}, {kAny}},
       "padding 2 is not smaller than the filter's size 2"},
      {{ANEURALNETWORKS_RESIZE_BILINEAR, {kImage, 0.125, 1.0}, {kAny}},
       "width_scale 0.125 leaves no pixel of 4"},
      {{ANEURALNETWORKS_RESIZE_BILINEAR, {kImage, 1e30, 1.0}, {kAny}}, too_large},
      {{ANEURALNETWORKS_RESHAPE, {kImage, List({-1, 5})}, {kAny}},
       "shape [1, 4, 4, 2] cannot become [-1, 5]"},
      {{ANEURALNETWORKS_RESHAPE, {one, I32({13})}, {kAny}},
       "the output would have rank 13, and the limit is 12"},
      {{ANEURALNETWORKS_FILL, {List({65536, 65536, 65536, 65536}), 0.0}, {kAny}}, too_large},
      {{ANEURALNETWORKS_SQUEEZE, {kImage, List({1})}, {kAny}},
       "axis 1 of shape [1, 4, 4, 2] is not 1"},
      {{ANEURALNETWORKS_TRANSPOSE, {one, List({1, 1})}, {kAny}}, "[1, 1] is not a permutation"},
      {{ANEURALNETWORKS_DEPTH_TO_SPACE, {kImage, 2}, {kAny}},
       "depth 2 is not a multiple of the block's 4 pixels"},
      {{ANEURALNETWORKS_SLICE, {F32({3}), List({2}), List({2})}, {kAny}},
       "begin 2 and size 2 do not fit axis 0 of shape [3]"},
      {{ANEURALNETWORKS_PAD, {F32({3}), I32({1, 2}, {-1, 0})}, {kAny}},
       "the padding of axis 0 is negative"},
      {{ANEURALNETWORKS_MIRROR_PAD, {F32({3}), I32({1, 2}, {3, 0}), 0}, {kAny}},
       "axis 0 of shape [3] is too short to mirror 3"},
      {{ANEURALNETWORKS_CONCATENATION, {F32({1, 2}), F32({1, 3}), 0}, {kAny}},
       "shapes [1, 2] and [1, 3] cannot be joined along axis 0"},
      {{ANEURALNETWORKS_SPLIT, {kImage, 1, 2}, {kAny}}, "2 parts do not match 1 outputs"},
      {{ANEURALNETWORKS_TOPK_V2, {kImage, 3}, {kAny, I32({1})}}, "k is 3, but must be from 1 to 2"},
      {{ANEURALNETWORKS_RNN, {one, one, F32({1, 2}), F32({1}), one, 0}, {kAny, kAny}},
       "input 2 (recurrent_weights) has shape [1, 2], but must have [1, 1]"},
      {{ANEURALNETWORKS_RNN, {one, one, one, F32({1}), one, 5}, {kAny, kAny}},
       "5 is not an activation"},
      {{ExtensionCode(NNSL_BINARY), {one, one, NNSL_FUNCTION_XOR}, {kAny}},
       "function 11 does not take TENSOR_FLOAT32"},
  };
  for (const Refusal& refusal : refusals) {
    const ExampleGraph graph(refusal.example);
    ASSERT_EQ(Validate(graph.operation()), absl::OkStatus()) << refusal.example;
    std::vector<Shape> shapes(refusal.example.outputs.size());
    ExpectRefusal(InferShapes(graph.operation(), shapes), refusal);
  }
}

TEST(RequiredFeatureLevel, FollowsTheTypesAndTheSignature) {
  const Value any_int = I32(Shape::UnknownRank());
  const Value any_int8 = S8(Shape::UnknownRank(), {}, 1);
  const std::pair<Example, FeatureLevelCode> cases[] = {
      {{ANEURALNETWORKS_ADD, {kAny, kAny, 0}, {kAny}}, kLevel1},
      {{ANEURALNETWORKS_ADD, {any_int, any_int, 0}, {any_int}}, kLevel4},
      {{ANEURALNETWORKS_SUB, {kAny, kAny, 0}, {kAny}}, kLevel2},
      {{ANEURALNETWORKS_SUB, {AnyU8(1), AnyU8(1), 0}, {AnyU8(1)}}, kLevel3},
      {{ANEURALNETWORKS_RELU, {any_int8}, {any_int8}}, kLevel4},
      {{ANEURALNETWORKS_RSQRT, {any_int8}, {any_int8}}, kLevel7},
      {{ANEURALNETWORKS_RESHAPE, {any_int, any_int}, {any_int}}, kLevel6},
      {{ANEURALNETWORKS_CONV_2D, {kAny, kAny, kAny, 0, 0, 0, 0, 1, 1, 0}, {kAny}}, kLevel1},
      {{ANEURALNETWORKS_CONV_2D, {kAny, kAny, kAny, 1, 1, 1, 0, false, 1, 1}, {kAny}}, kLevel3},
      {{ANEURALNETWORKS_FULLY_CONNECTED, {AnyU8(1), AnyU8(1), any_int, 0}, {AnyU8(2)}}, kLevel1},
      {{ANEURALNETWORKS_FULLY_CONNECTED, {AnyU8(1), AnyU8(1), any_int, 0}, {AnyU8(1)}}, kLevel3},
      {{ANEURALNETWORKS_SOFTMAX, {F32({1, 2}), 1.0}, {kAny}}, kLevel1},
      {{ANEURALNETWORKS_SOFTMAX, {F32({2}), 1.0}, {kAny}}, kLevel3},
      {{ANEURALNETWORKS_CONCATENATION, {AnyU8(1), AnyU8(2), 0}, {AnyU8(1)}}, kLevel3},
      {{ANEURALNETWORKS_PAD, {AnyU8(1, 9), any_int}, {AnyU8(1, 9)}}, kLevel3},
      {{ANEURALNETWORKS_RESIZE_BILINEAR, {kAny, 2, 2, false, false}, {kAny}}, kLevel4},
      {{ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN,
        {kAny, kAny, kAny, kAny, kAny, 0, 0},
        {kAny, kAny}},
       kLevel4},
  };
  for (const auto& [example, level] : cases) {
    const ExampleGraph graph(example);
    ASSERT_EQ(Validate(graph.operation()), absl::OkStatus()) << example;
    EXPECT_EQ(RequiredFeatureLevel(graph.operation()), level) << example;
  }
}

TEST(IsParameter, IsForScalarsAndWhatDecidesShapes) {
  const std::pair<Example, std::vector<bool>> cases[] = {
      {{ANEURALNETWORKS_GATHER, {kAny, 0, List({0})}, {kAny}}, {false, true, false}},
      {{ANEURALNETWORKS_SLICE, {kAny, List({0}), List({0})}, {kAny}}, {false, true, true}},
      {{ANEURALNETWORKS_CONCATENATION, {kAny, kAny, kAny, 0}, {kAny}}, {false, false, false, true}},
      {{ANEURALNETWORKS_IF, {Bool({1}), None(Type::kModel), None(Type::kModel), 1}, {kAny}},
       {false, false, false, false}},
  };
  for (const auto& [example, expected] : cases) {
    const ExampleGraph graph(example);
    for (int input = 0; input < std::ssize(expected); ++input) {
      EXPECT_EQ(IsParameter(graph.operation(), input), expected[input]) << example;
    }
  }
}

TEST(EstimateWork, CountsMultiplyAddsOrElements) {
  const std::pair<Example, double> cases[] = {
      {{ANEURALNETWORKS_CONV_2D,
        {kImage, F32({5, 3, 3, 2}), F32({5}), 1, 1, 1, 0},
        {F32({1, 4, 4, 5})}},
       4 * 4 * 5 * 3 * 3 * 2},
      {{ANEURALNETWORKS_DEPTHWISE_CONV_2D,
        {kImage, F32({1, 3, 3, 2}), F32({2}), 1, 1, 1, 1, 0},
        {kImage}},
       4 * 4 * 2 * 3 * 3},
      {{ANEURALNETWORKS_BATCH_MATMUL, {F32({2, 3, 5}), F32({2, 5, 7})}, {F32({2, 3, 7})}},
       2 * 3 * 5 * 7},
      {{ANEURALNETWORKS_RELU, {F32({kUnknown, 6})}, {kAny}}, 6},
  };
  for (const auto& [example, work] : cases) {
    EXPECT_EQ(EstimateWork(ExampleGraph(example).operation()), work) << example;
  }
}

}  // namespace
}  // namespace nnsl::examples
