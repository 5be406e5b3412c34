// Single operators on values that can be checked by hand. These are the cases in which a lowering
// does more than pass its operands on. compare.py checks every operator against TensorFlow Lite.
#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "testing/models/model_check.h"

namespace nnsl::tflite {
namespace {

using schema::Activation;
using schema::Padding;
using testing::HasSubstr;

constexpr double kHuge = 1e12;  // Beyond 32 bits.

// An operand that is fed at run time, unless it is wrapped in Const.
struct Operand {
  Operand(TensorSpec spec) : spec(std::move(spec)) {}  // NOLINT(*-explicit-*)
  TensorSpec spec;
  bool is_constant = false;
};

Operand Const(TensorSpec spec) {
  Operand operand(std::move(spec));
  operand.is_constant = true;
  return operand;
}

Operand Ints(const Values& values) {
  return Const(I32({static_cast<int32_t>(values.size())}, values));
}

Values Counting(int count) {
  Values values;
  while (std::ssize(values) < count) values.push_back(values.size());
  return values;
}

struct Case {
  std::string title;
  std::string name;
  std::vector<Operand> inputs;
  std::vector<TensorSpec> outputs;
  OptionsWriter options;
  std::string failure;          // If not empty, a part of the message that it must fail with.
  bool only_reference = false;  // No other driver takes it.
};

constexpr bool kOnlyReference = true;

void PrintTo(const Case& c, std::ostream* out) { *out << c.name << "_" << c.title; }

std::vector<Case> Layers() {
  const auto conv = [](int dilation) {
    return Options(schema::CreateConv2DOptions, Padding::VALID, 1, 1, Activation::NONE, dilation,
                   1);
  };
  const auto dense = [](bool keep, bool asymmetric) {
    return Options(schema::CreateFullyConnectedOptions, Activation::NONE, 0, keep, asymmetric);
  };
  const auto volume =
      Options(schema::CreateConv3DOptions, Padding::VALID, 2, 1, 1, Activation::NONE, 1, 1, 1);
  return {
      {"GroupedAndDilated",
       "CONV_2D",
       {F32({1, 1, 3, 2}, {1, 2, 3, 4, 5, 6}), Const(F32({2, 1, 2, 1}, {1, 10, 100, 1000}))},
       {F32({1, 1, 1, 2}, {51, 6200})},
       conv(2)},
      {"FilterTooLarge",
       "CONV_2D",
       {F32({1, 1, 1, 1}, {1}), Const(F32({1, 1, 2, 1}, {1, 1}))},
       {F32()},
       conv(1),
       "CONV_2D (operator 0): a filter that spans 2 does not fit an input of 1"},
      {"PerChannelWithoutBias",
       "FULLY_CONNECTED",
       {S8({0.5}, 1, {1, 2, 2}, {3, 5, 1, -1}), Const(S8({1, 2}, 0, {2, 2}, {1, 2, 3, 4}))},
       {S8({1}, 0, {1, 2, 2}, {5, 22, -2, -8})},
       dense(true, false)},
      {"ChannelWithScaleZero",
       "FULLY_CONNECTED",
       {S8({1}, 0, {1, 2}, {3, 5}), Const(S8({0, 2}, 0, {2, 2}, {0, 0, 1, 1}))},
       {S8({1}, 7, {1, 2}, {7, 23})},
       dense(false, false)},
      {"ZeroPointForEachChannel",
       "FULLY_CONNECTED",
       {F32({1, 2}, {3, 5}),
        Const({schema::TensorType::UINT8, {2, 2}, {129, 127, 128, 130}, {1, 2}, 128})},
       {F32({1, 2}, {-2, 20})},
       dense(false, false)},
      {"EachChannel",
       "QUANTIZE",
       {F32({2, 2}, {1.2, -300, 7.1, 900})},
       {{schema::TensorType::UINT8, {2, 2}, {129, 0, 132, 255}, {1, 2}, 128}}},
      {"EachChannelAroundZero",
       "QUANTIZE",
       {F32({2, 2}, {1.2, -300, 7.1, 900})},
       {S8({1, 2}, 0, {2, 2}, {1, -128, 4, 127})}},
      // The row's scale is 1, so 0.4 rounds away. A float product would give 127.4.
      {"HybridRoundsItsInput",
       "FULLY_CONNECTED",
       {F32({1, 2}, {127, 0.4}), Const(S8({0.5}, 0, {1, 2}, {2, 2}))},
       {F32({1, 1}, {127})},
       dense(false, false)},
      {"BroadcastsBatches",
       "BATCH_MATMUL",
       {F32({2, 1, 2}, {1, 2, 3, 4}), F32({2, 1}, {10, 1})},
       {F32({2, 1, 1}, {12, 34})}},
      {"ConstantRightSide",
       "BATCH_MATMUL",
       {F32({2, 1, 2}, {1, 2, 3, 4}), Const(F32({2, 2}, {10, 0, 1, 1}))},
       {F32({2, 1, 2}, {12, 2, 34, 4})}},
      {"StridedDepth",
       "CONV_3D",
       {F32({1, 4, 1, 1, 1}, {1, 2, 3, 4}), Const(F32({2, 1, 1, 1, 1}, {10, 1}))},
       {F32({1, 2, 1, 1, 1}, {12, 34})},
       volume},
      {"StridedDepth",
       "CONV_3D_TRANSPOSE",
       {Ints({1, 4, 1, 1, 1}), Const(F32({2, 1, 1, 1, 1}, {10, 1})), F32({1, 2, 1, 1, 1}, {1, 2})},
       {F32({1, 4, 1, 1, 1}, {10, 1, 20, 2})},
       volume},
      {"Requantizes",
       "MEAN",
       {S8({1}, 0, {1, 2, 1, 1}, {3, 4}), Ints({1, 2})},
       {S8({0.5}, 10, {1, 1}, {17})}},
  };
}

std::vector<Case> Numbers() {
  return {
      {"Rank5",
       "ADD",
       {F32({2, 1, 1, 1, 2}, {1, 2, 3, 4}), F32({2, 1, 1}, {10, 20})},
       {F32({2, 1, 2, 1, 2}, {11, 12, 21, 22, 13, 14, 23, 24})}},
      {"Int64", "ADD", {I64({2}, {kHuge, -1}), I64({}, {1})}, {I64({2}, {kHuge + 1, 0})}},
      {"Int64Overflows", "MUL", {I64({}, {kHuge}), I64({}, {kHuge})}, {I64()}, {}, "fit"},
      {"CoarseInputs",
       "MUL",
       {S8({1}, 0, {1}, {3}), S8({1}, 0, {1}, {4})},
       {S8({0.5}, 0, {1}, {24})}},
      {"RoundsTowardsZero", "DIV", {I32({2}, {-7, 7}), I32({}, {2})}, {I32({2}, {-3, 3})}},
      {"RoundsDown", "FLOOR_DIV", {I32({2}, {-7, 7}), I32({}, {2})}, {I32({2}, {-4, 3})}},
      {"Integers",
       "POW",
       {I32({4}, {7, -1, 0, 2}), I32({4}, {11, 1001, 0, 30})},
       {I32({4}, {1977326743, -1, 1, 1 << 30})}},
      {"Int64",
       "LESS",
       {I64({3}, {kHuge, kHuge + 1, -kHuge}), I64({}, {kHuge + 1})},
       {Bool({3}, {1, 0, 1})}},
      {"Int64",
       "SELECT_V2",
       {Bool({2}, {1, 0}), I64({}, {kHuge}), I64({2}, {1, 2})},
       {I64({2}, {kHuge, 2})}},
      {"WholeRows",
       "SELECT",
       {Bool({2}, {0, 1}), F32({2, 2}, {1, 2, 3, 4}), F32({2, 2}, {5, 6, 7, 8})},
       {F32({2, 2}, {5, 6, 3, 4})}},
      {"DoesNotWrap", "CAST", {I64({1}, {kHuge})}, {I32()}, {}, "fit"},
      {"DoesNotWrapBytes", "CAST", {I32({1}, {256})}, {{schema::TensorType::UINT8}}, {}, "fit"},
      {"OddCountOfIntegers", "SUM", {I32({2, 5}, Counting(10)), Ints({-1})}, {I32({2}, {10, 35})}},
      {"OfNothing", "REDUCE_PROD", {Const(I32({0})), Ints({0})}, {I32({}, {1})}},
      {"EarlierOfEqualsFirst",
       "TOPK_V2",
       {F32({4}, {1, 5, 5, 5}), Const(I32({}, {2}))},
       {F32({2}, {5, 5}), I32({2}, {1, 2})}},
      {"OnAndBeyondTheBoundaries",
       "BUCKETIZE",
       {F32({6}, {-9, 0, 1.5, 2, 3, INFINITY})},
       {I32({6}, {0, 1, 2, 3, 4, 4})},
       [](flatbuffers::FlatBufferBuilder& fbb) {
         const std::vector<float> boundaries{0, 1, 2, 3};
         return std::pair(schema::Options::BucketizeOptions,
                          schema::CreateBucketizeOptionsDirect(fbb, &boundaries).Union());
       }},
      {"Int64Result", "ARG_MAX", {F32({3}, {1, 9, 9}), Ints({0})}, {I64({}, {1})}},
      {"Float16",
       "DEQUANTIZE",
       {Const({schema::TensorType::FLOAT16, {2}, {0x3c00, 0xc000}})},
       {F32({2}, {1, -2})}},
      {"Int4",
       "DEQUANTIZE",
       {Const({schema::TensorType::INT4, {3}, {0xf7, 0x08}, {2}})},
       {F32({3}, {14, -2, -16})}},
      {"Int16Saturates",
       "QUANTIZE",
       {F32({2}, {1.3, 1e6})},
       {{schema::TensorType::INT16, {2}, {3, 32767}, {0.5}}}},
  };
}

std::vector<Case> Movements() {
  const auto masks = [](int ellipsis, int new_axis, int shrink, int end) {
    return Options(schema::CreateStridedSliceOptions, 0, end, ellipsis, new_axis, shrink, false);
  };
  return {
      {"Rank5OfInt32",
       "TRANSPOSE",
       {I32({2, 1, 2, 1, 2}, Counting(8)), Ints({4, 3, 2, 1, 0})},
       {I32({2, 1, 2, 1, 2}, {0, 4, 2, 6, 1, 5, 3, 7})}},
      {"RepeatedAxis",
       "TRANSPOSE",
       {F32({1, 1}, {1}), Ints({0, 0})},
       {F32()},
       {},
       "not a permutation"},
      {"BoolsAndAnEmptyPiece",
       "CONCATENATION",
       {Bool({1}, {1}), Bool({0}), Bool({2}, {0, 1})},
       {Bool({3}, {1, 0, 1})}},
      {"BackwardsToTheStart",
       "STRIDED_SLICE",
       {F32({5}, Counting(5)), Ints({-1}), Ints({0}), Ints({-2})},
       {F32({3}, {4, 2, 0})},
       masks(0, 0, 0, 1)},
      {"EllipsisAndNewAxis",
       "STRIDED_SLICE",
       {I64({2, 3}, Counting(6)), Ints({0, 0, -1}), Ints({0, 0, 0}), Ints({1, 1, 1})},
       {I64({2, 1}, {2, 5})},
       masks(1, 2, 4, 0)},
      {"IndexAtRunTime",
       "STRIDED_SLICE",
       {F32({3, 2}, Counting(6)), I32({1}, {-2}), I32({1}, {-1}), Ints({1})},
       {F32({2}, {2, 3})},
       masks(0, 0, 1, 0)},
      {"AMaskedBeginIsNotRead",
       "STRIDED_SLICE",
       {F32({3}, {10, 20, 30}), I32({1}, {2}), Ints({3}), Ints({1})},
       {F32({}, {10})},
       Options(schema::CreateStridedSliceOptions, 1, 0, 0, 0, 1, false)},
      {"OffsetAtRunTime",
       "SLICE",
       {F32({5}, Counting(5)), I32({1}, {2}), Ints({2})},
       {F32({2}, {2, 3})}},
      {"OffsetOutOfRange",
       "SLICE",
       {F32({5}, Counting(5)), I32({1}, {4}), Ints({2})},
       {F32()},
       {},
       "5"},
      {"Int32",
       "PADV2",
       {I32({2}, {1, 2}), Const(I32({1, 2}, {1, 2})), I32({}, {9})},
       {I32({5}, {9, 1, 2, 9, 9})}},
      {"Sequence",
       "BATCH_TO_SPACE_ND",
       {F32({2, 2, 1}, {1, 2, 3, 4}), Ints({2}), Const(I32({1, 2}, {1, 0}))},
       {F32({1, 3, 1}, {3, 2, 4})}},
      {"WrongCount", "RESHAPE", {F32({3}, {1, 2, 3}), Ints({2, -1})}, {F32()}, {}, "cannot become"},
      {"TooLarge", "TILE", {F32({1, 1}, {1}), Ints({2e9, 2e9})}, {F32()}, {}, "limit of 4 GiB"},
      {"InBatches",
       "GATHER",
       {F32({2, 3}, Counting(6)), I64({2, 1}, {2, 0})},
       {F32({2, 1}, {2, 3})},
       Options(schema::CreateGatherOptions, 1, 1)},
      {"IndexDoesNotWrap",
       "GATHER",
       {F32({2}, {1, 2}), I64({1}, {4294967296.0})},
       {F32()},
       {},
       "fit"},
      {"ScaleForEachRow",
       "EMBEDDING_LOOKUP",
       {I32({2}, {1, 0}), Const(S8({1, 0.5}, 0, {2, 2}, {1, 2, 3, 4}))},
       {F32({2, 2}, {1.5, 2, 1, 2})}},
  };
}

std::vector<Case> Indexings() {
  return {
      {"ClampsItsStart",
       "DYNAMIC_UPDATE_SLICE",
       {F32({2, 3}, Counting(6)), F32({1, 2}, {8, 9}), I32({2}, {1, 7})},
       {F32({2, 3}, {0, 1, 2, 3, 8, 9})}},
      // TensorFlow Lite leaves a stored 0 where there is no update.
      {"FillsWithTheZeroPoint",
       "SCATTER_ND",
       {I32({1, 1}, {1}), S8({1}, -128, {1}, {5}), Ints({2})},
       {S8({1}, -128, {2}, {-128, 5})}},
      {"DropsNegativeSegments",
       "UNSORTED_SEGMENT_SUM",
       {F32({3}, {1, 2, 4}), I32({3}, {1, -5, 1}), Const(I32({}, {2}))},
       {F32({2}, {0, 5})}},
      {"OutOfRangeIsCold",
       "ONE_HOT",
       {I64({2}, {1, kHuge}), Const(I32({}, {2})), F32({}, {5}), F32({}, {0})},
       {F32({2, 2}, {0, 5, 0, 0})},
       Options(schema::CreateOneHotOptions, -1)},
      {"ShortRow",
       "REVERSE_SEQUENCE",
       {F32({2, 3}, Counting(6)), I32({2}, {3, 2})},
       {F32({2, 3}, {2, 1, 0, 4, 3, 5})},
       Options(schema::CreateReverseSequenceOptions, 1, 0)},
      {"LengthPastTheEnd",
       "REVERSE_SEQUENCE",
       {F32({2, 3}, Counting(6)), I32({2}, {4, 2})},
       {F32()},
       Options(schema::CreateReverseSequenceOptions, 1, 0),
       "index 4 is outside"},
      {"Downwards",
       "RANGE",
       {Const(I32({}, {5})), Const(I32({}, {0})), Const(I32({}, {-2}))},
       {I32({3}, {5, 3, 1})}},
  };
}

// No integer passes through a narrower type, float32 included.
std::vector<Case> Widths() {
  using enum schema::TensorType;
  constexpr double kOdd = (1 << 24) + 1;  // The first integer that float32 lacks.
  constexpr int kDepth = 1041;
  return {
      {"Int32", "RELU", {I32({2}, {kOdd, -1})}, {I32({2}, {kOdd, 0})}},
      {"Int64", "RELU", {I64({2}, {kHuge + 1, -1})}, {I64({2}, {kHuge + 1, 0})}},
      {"Int32", "FLOOR", {I32({1}, {kOdd})}, {I32()}, {}, "a result of int32 is not supported"},
      {"SumOfBytes",
       "BATCH_MATMUL",
       {TensorSpec{INT8, {1, kDepth}, Values(kDepth, 127)},
        TensorSpec{INT8, {kDepth, 1}, Values(kDepth, 127)}},
       {I32({1, 1}, {127 * 127 * kDepth})},
       {},
       "",
       kOnlyReference},
      {"Int32IsExact",
       "BATCH_MATMUL",
       {I32({1, 2}, {0x1p30 + 1, 0x1p30 + 2}), I32({2, 1}, {0x1p30 + 1, -0x1p30})},
       {I32({1, 1}, {1})},
       {},
       "",
       kOnlyReference},
      {"Int32Wraps", "NEG", {I32({2}, {INT32_MIN, 5})}, {I32({2}, {INT32_MIN, -5})}},
      {"Int32Wraps", "ABS", {I32({2}, {INT32_MIN, -5})}, {I32({2}, {INT32_MIN, 5})}},
      {"ByAnInputOfZero", "FLOOR_DIV", {I32({1}, {7}), I32({1}, {0})}, {I32()}, {}, "by zero"},
      {"ScaledInt32",
       "QUANTIZE",
       {TensorSpec{INT32, {2}, {100, 1000}, {0.01F}}},
       {S8({0.1F}, 0, {2}, {10, 100})}},
      {"ToInt32",
       "QUANTIZE",
       {TensorSpec{INT16, {1}, {1}, {1}}},
       {I32()},
       {},
       "a result of int32 is not supported"},
      {"ToInt4", "QUANTIZE", {F32({1}, {100})}, {{INT4, {}, {}, {1}}}, {}, "4 bits"},
      {"Int64",
       "BATCH_MATMUL",
       {I64({1, 1}, {kOdd}), I64({1, 1}, {kOdd})},
       {I64()},
       {},
       "a result of int64 is not supported"},
      // TensorFlow Lite gives -5536.
      {"Int16Saturates",
       "SUM",
       {TensorSpec{INT16, {2}, {30000, 30000}, {1}}, Ints({0})},
       {{INT16, {}, {32767}, {1}}}},
      {"Overflows", "POW", {I32({}, {2}), I32({}, {32})}, {I32()}, {}, "fit"},
      {"FarOverflows", "POW", {I64({}, {2}), I64({}, {1000})}, {I64()}, {}, "fit"},
      {"Fraction", "POW", {I32({}, {2}), I32({}, {-128})}, {I32()}, {}, "fit"},
      {"OfAShape", "REDUCE_PROD", {Ints({65536, 65536}), Ints({0})}, {I32()}, {}, "fit"},
      {"OfAShape", "MUL", {Ints({65536}), Ints({65537})}, {I32()}, {}, "fit"},
      {"Extent", "FILL", {Const(I64({2}, {0, kHuge})), F32({}, {1})}, {F32()}, {}, "fit"},
      {"ExtentAtRunTime", "RESHAPE", {F32({1}, {1}), I64({1}, {4294967297.0})}, {F32()}, {}, "fit"},
      {"ToTheEnd",
       "STRIDED_SLICE",
       {F32({3}, Counting(3)), Const(I64({1}, {1})), Const(I64({1}, {kHuge})), Ints({1})},
       {F32({2}, {1, 2})}},
      {"Int64",
       "UNIQUE",
       {I64({5}, {4294967297.0, 1, 4294967297.0, -kHuge, 1})},
       {I64({3}, {4294967297.0, 1, -kHuge}), I32({5}, {0, 1, 0, 2, 1})}},
  };
}

// The values of an input decide the shape of an output.
std::vector<Case> Varying() {
  return {
      {"Rank3",
       "WHERE",
       {Bool({2, 2, 3}, {0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1})},
       {I64({3, 3}, {0, 0, 1, 1, 1, 0, 1, 1, 2})}},
      {"Reals", "WHERE", {F32({3}, {0.25, -0.0, -1})}, {I64({2, 1}, {0, 2})}},
      {"None", "WHERE", {Bool({1, 2}, {0, 0})}, {I64({0, 2})}},
      {"InOrderOfAppearance",
       "UNIQUE",
       {F32({6}, {2, 0, 7, 2, -0.0, 2})},
       {F32({3}, {2, 0, 7}), I32({6}, {0, 1, 2, 0, 1, 0})}},
      {"One", "UNIQUE", {I32({1}, {9})}, {I32({1}, {9}), I64({1}, {0})}},
      {"Limits", "RANGE", {I32({}, {1}), I32({}, {6}), I32({}, {2})}, {I32({3}, {1, 3, 5})}},
      {"Shape", "RESHAPE", {F32({2}, {1, 2}), I32({2}, {-1, 1})}, {F32({2, 1}, {1, 2})}},
      {"Count",
       "TOPK_V2",
       {F32({3}, {1, 3, 2}), I32({}, {2})},
       {F32({2}, {3, 2}), I32({2}, {1, 2})}},
      {"Bounds",
       "STRIDED_SLICE",
       {F32({5}, Counting(5)), I32({1}, {1}), I32({1}, {-1}), Ints({1})},
       {F32({3}, {1, 2, 3})}},
      {"Segments",
       "SEGMENT_SUM",
       {F32({3}, {1, 2, 4}), I32({3}, {0, 0, 2})},
       {F32({3}, {3, 0, 4})}},
      {"OfNothing", "REDUCE_MIN", {I32({0}), Ints({0})}, {I32({}, {INT32_MAX})}},
      {"NoDepth", "BATCH_MATMUL", {F32({1, 0}), F32({0, 2})}, {F32({1, 2}, {0, 0})}},
  };
}

class OperatorTest : public testing::TestWithParam<Case> {};

TEST_P(OperatorTest, GivesTheExpectedResult) {
  const Case& c = GetParam();
  ModelBuilder builder;
  ModelBuilder::Indices inputs;
  std::vector<TensorSpec> fed;
  for (const Operand& operand : c.inputs) {
    inputs.push_back(operand.is_constant ? builder.Tensor(operand.spec)
                                         : builder.Input(operand.spec));
    if (!operand.is_constant) fed.push_back(operand.spec);
  }
  ModelBuilder::Indices outputs;
  for (const TensorSpec& output : c.outputs) {
    outputs.push_back(builder.Tensor({output.type, {}, {}, output.scales, output.zero_point}));
  }
  builder.Operator(c.name, inputs, outputs, c.options);
  builder.EndSubgraph(outputs);
  BuiltModel model(builder.Finish());

  if (!c.failure.empty()) {
    EXPECT_THAT(model.Failure(fed), HasSubstr(c.failure));
    model.session().SetDrivers(std::rbegin(kDrivers)->name);  // Its words may differ.
    EXPECT_NE(model.Failure(fed), "");
    return;
  }
  for (const Driver& driver : std::span(kDrivers, c.only_reference ? 1 : std::size(kDrivers))) {
    SCOPED_TRACE(driver.name);
    model.session().SetDrivers(driver.alone);
    const std::vector<Values> results = model.Run(fed);
    for (size_t i = 0; i < results.size(); ++i) {
      EXPECT_THAT(c.outputs[i].shape,
                  testing::ElementsAreArray(ShapeOf(model.session().output(i))));
      EXPECT_THAT(results[i], testing::Pointwise(testing::DoubleNear(1e-4), c.outputs[i].values));
    }
  }
}

const testing::PrintToStringParamName kName;
INSTANTIATE_TEST_SUITE_P(Layers, OperatorTest, testing::ValuesIn(Layers()), kName);
INSTANTIATE_TEST_SUITE_P(Numbers, OperatorTest, testing::ValuesIn(Numbers()), kName);
INSTANTIATE_TEST_SUITE_P(Movements, OperatorTest, testing::ValuesIn(Movements()), kName);
INSTANTIATE_TEST_SUITE_P(Indexings, OperatorTest, testing::ValuesIn(Indexings()), kName);
INSTANTIATE_TEST_SUITE_P(Widths, OperatorTest, testing::ValuesIn(Widths()), kName);
INSTANTIATE_TEST_SUITE_P(Varying, OperatorTest, testing::ValuesIn(Varying()), kName);

}  // namespace
}  // namespace nnsl::tflite
