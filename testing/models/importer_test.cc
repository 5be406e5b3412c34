// What the importer does across operators: folding, control flow, state and the file's features.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "flatbuffers/flexbuffers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "testing/models/model_check.h"

namespace nnsl::tflite {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const TensorSpec kHandle{schema::TensorType::RESOURCE};

// Flattens [batch, 2, 2] to [batch, 4] with the shape arithmetic that the converter emits.
std::vector<uint8_t> FlattenModel() {
  ModelBuilder b;
  const int x = b.Input(F32({1, 2, 2}));
  const int shape = b.Apply("SHAPE", {x}, I32());
  const int zero = b.Tensor(I32({1}, {0}));
  const int one = b.Tensor(I32({1}, {1}));
  const int batch = b.Apply("GATHER", {shape, zero}, I32());
  const int rest = b.Apply("SLICE", {shape, one, b.Tensor(I32({1}, {-1}))}, I32());
  const int width =
      b.Apply("REDUCE_PROD", {rest, zero}, I32(), Options(schema::CreateReducerOptions, true));
  b.EndSubgraph({b.Apply("RESHAPE", {x, b.Apply("CONCATENATION", {batch, width}, I32())})});
  return b.Finish();
}

TEST(ImporterTest, FoldsShapeArithmeticForEachInputShape) {
  BuiltModel model(FlattenModel());
  EXPECT_THAT(model.Operations(), ElementsAre("RESHAPE"));
  EXPECT_THAT(model.Run({F32({2, 1, 3}, {1, 2, 3, 4, 5, 6})})[0], ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(std::vector({2, 3}), testing::ElementsAreArray(ShapeOf(model.session().output(0))));
}

TEST(ImporterTest, KeepsInt64OutOfTheInterior) {
  ModelBuilder b;
  const int x = b.Input(F32({2, 2}));
  const int best = b.Apply("ARG_MAX", {x, b.Tensor(I32({}, {1}))}, I64());
  const int column = b.Apply("RESHAPE", {best, b.Tensor(I32({2}, {2, 1}))}, I64());
  b.EndSubgraph({b.Apply("GATHER", {b.Tensor(F32({2}, {10, 20})), column})});
  BuiltModel model(b.Finish());
  EXPECT_THAT(model.Operations(), ElementsAre("ARGMAX", "RESHAPE", "GATHER"));
  EXPECT_THAT(model.Run({F32({2, 2}, {1, 2, 4, 3})})[0], ElementsAre(20, 10));
}

TEST(ImporterTest, GivesOutputsThatAreInputsConstantsOrRepeated) {
  ModelBuilder b;
  const int x = b.Input(F32({1}));
  const int y = b.Apply("NEG", {x});
  b.EndSubgraph({x, b.Tensor(I64({}, {7})), y, y});
  EXPECT_THAT(BuiltModel(b.Finish()).Run({F32({1}, {2})}),
              ElementsAre(Values{2}, Values{7}, Values{-2}, Values{-2}));
}

TEST(ImporterTest, ListsEveryUnsupportedOperatorWithItsCount) {
  ModelBuilder b;
  int x = b.Input(F32({1}));
  for (const char* name : {"SKIP_GRAM", "RELU", "Mystery", "SKIP_GRAM"}) x = b.Apply(name, {x});
  b.EndSubgraph({x});
  BuiltModel model(b.Finish());
  EXPECT_EQ(model.Failure(), "unsupported operators: Mystery (1), SKIP_GRAM (2)");
  EXPECT_FALSE(model.session().operator_info(0).supported);
  EXPECT_TRUE(model.session().operator_info(1).supported);
}

TEST(ImporterTest, DoesNotBlameASubgraphThatIsNeverCalled) {
  ModelBuilder b;
  b.EndSubgraph({b.Apply("ADD", {b.Input(F32({2})), b.Input(F32({3}))})});
  b.EndSubgraph({b.Apply("Mystery", {b.Input(F32({1}))})});
  EXPECT_THAT(BuiltModel(b.Finish()).Failure(), HasSubstr("ADD (operator 0)"));
}

TEST(ImporterTest, ReadsWeightsThatFollowTheFlatbuffer) {
  ModelBuilder b;
  b.StoreWeightsOutside();
  b.Tensor(Bool({1}, {1}));  // Leaves the next one misaligned.
  b.EndSubgraph({b.Apply("ADD", {b.Input(F32({2})), b.Tensor(F32({2}, {10, 20}))})});
  std::vector<uint8_t> file = b.Finish();
  EXPECT_THAT(BuiltModel(file).Run({F32({2}, {1, 2})})[0], ElementsAre(11, 22));
  file.pop_back();
  EXPECT_THAT([&] { BuiltModel{file}; },
              testing::ThrowsMessage<SessionError>(HasSubstr("truncated")));
}

// A 2x4 matrix in blocks of 1x2, of which each row keeps one.
std::vector<uint8_t> SparseModel(uint8_t second_column) {
  TensorSpec weights = F32({2, 4}, {1, 2, 3, 4});
  weights.sparsity = [=](flatbuffers::FlatBufferBuilder& fbb) {
    const auto list = [&](const std::vector<uint8_t>& values) {
      return schema::CreateUint8VectorDirect(fbb, &values).Union();
    };
    constexpr auto kKind = schema::IndexVector::Uint8Vector;
    const std::vector levels{schema::CreateSparseLevel(fbb, false, 2),
                             schema::CreateSparseLevel(fbb, true, 0, kKind, list({0, 1, 2}), kKind,
                                                       list({1, second_column})),
                             schema::CreateSparseLevel(fbb, false, 2)};
    const std::vector order{0, 1, 2};
    const std::vector block_map{1};
    return schema::CreateSparsityDirect(fbb, &order, &block_map, &levels);
  };
  ModelBuilder b;
  b.EndSubgraph({b.Apply("DENSIFY", {b.Tensor(weights)})});
  return b.Finish();
}

TEST(ImporterTest, ExpandsSparseWeights) {
  EXPECT_THAT(BuiltModel(SparseModel(0)).Run({})[0], ElementsAre(0, 0, 1, 2, 3, 4, 0, 0));
  EXPECT_THAT(BuiltModel(SparseModel(2)).Failure(), HasSubstr("sparse encoding is corrupt"));
}

// Doubles x while i < limit. The limit is an input, unless it is given here.
std::vector<uint8_t> LoopModel(const Values& constant_limit) {
  ModelBuilder b;
  const int x = b.Input(F32({2}));
  const int limit = constant_limit.empty() ? b.Input(I32()) : b.Tensor(I32({}, constant_limit));
  const ModelBuilder::Indices results{b.Tensor(I32()), b.Tensor(I32()), b.Tensor(F32())};
  b.Operator("WHILE", {b.Tensor(I32({}, {0})), limit, x}, results,
             Options(schema::CreateWhileOptions, 1, 2));
  b.EndSubgraph({results[2], results[0]});

  const auto arguments = [&] {
    return std::array{b.Input(I32()), b.Input(I32()), b.Input(F32({2}))};
  };
  auto in = arguments();
  b.EndSubgraph({b.Apply("LESS", {in[0], in[1]}, Bool())});
  in = arguments();
  b.EndSubgraph({b.Apply("ADD", {in[0], b.Tensor(I32({}, {1}))}, I32()), in[1],
                 b.Apply("ADD", {in[2], in[2]})});
  return b.Finish();
}

TEST(ImporterTest, WritesOutALoopOfKnownLength) {
  BuiltModel model(LoopModel({3}));
  EXPECT_THAT(model.Run({F32({2}, {1, 3})}), ElementsAre(Values{8, 24}, Values{3}));
  EXPECT_THAT(model.Operations(), Not(Contains("WHILE")));
}

TEST(ImporterTest, KeepsALongLoop) {
  BuiltModel model(LoopModel({5000}));
  EXPECT_THAT(model.Run({F32({2}, {0, 0})})[1], ElementsAre(5000));
  EXPECT_THAT(model.Operations(), Contains("WHILE"));
}

TEST(ImporterTest, RunsALoopWhoseLengthIsAnInput) {
  BuiltModel model(LoopModel({}));
  EXPECT_THAT(model.Run({F32({2}, {1, 3}), I32({}, {2})})[0], ElementsAre(4, 12));
  EXPECT_THAT(model.Run({F32({2}, {1, 3}), I32({}, {0})})[0], ElementsAre(1, 3));
}

std::vector<uint8_t> BranchModel(int else_subgraph) {
  ModelBuilder b;
  b.EndSubgraph({b.Apply("IF", {b.Input(Bool()), b.Input(F32({2}))}, F32(),
                         Options(schema::CreateIfOptions, 1, else_subgraph))});
  b.EndSubgraph({b.Apply("NEG", {b.Input(F32({2}))})});
  b.EndSubgraph({b.Input(F32({2}))});
  b.EndSubgraph({b.Apply("IF", {b.Tensor(Bool({}, {1})), b.Input(F32({2}))}, F32(),
                         Options(schema::CreateIfOptions, 3, 3))});
  return b.Finish();
}

TEST(ImporterTest, TakesEitherBranch) {
  BuiltModel model(BranchModel(2));
  EXPECT_THAT(model.Run({Bool({}, {1}), F32({2}, {1, 2})})[0], ElementsAre(-1, -2));
  EXPECT_THAT(model.Run({Bool({}, {0}), F32({2}, {1, 2})})[0], ElementsAre(1, 2));
}

TEST(ImporterTest, RefusesEndlessRecursion) {
  EXPECT_THAT(BuiltModel(BranchModel(3)).Failure(), HasSubstr("nested beyond the limit"));
}

TEST(ImporterTest, RefusesToComputeTooManyConstants) {
  ModelBuilder b;
  const TensorSpec wide{schema::TensorType::INT64, {}, {7}};
  const int ones =
      b.Apply("BROADCAST_TO", {b.Tensor(wide), b.Tensor(I32({1}, {1e8}))}, {wide.type});
  b.EndSubgraph({b.Apply("ADD", {ones, ones}, {wide.type})});
  EXPECT_THAT(BuiltModel(b.Finish()).Failure(), HasSubstr("above the limit of 1 GiB"));
}

// A total that starts at 100. The signature "add" adds to it, and "peek" only reads it.
std::vector<uint8_t> TotalModel() {
  ModelBuilder b;
  const auto handle = [&] {
    return b.Apply("VAR_HANDLE", {}, kHandle, [](flatbuffers::FlatBufferBuilder& fbb) {
      return std::pair(schema::Options::VarHandleOptions,
                       schema::CreateVarHandleOptionsDirect(fbb, "", "total").Union());
    });
  };
  const auto read = [&] {
    b.Operator("CALL_ONCE", {}, {}, Options(schema::CreateCallOnceOptions, 2));
    return b.Apply("READ_VARIABLE", {handle()}, F32({1}));
  };
  const int sum = b.Apply("ADD", {read(), b.Input(F32({1}))});
  b.Operator("ASSIGN_VARIABLE", {handle(), sum}, {});
  b.EndSubgraph({sum}, "add");
  b.EndSubgraph({read()}, "peek");
  b.Operator("ASSIGN_VARIABLE", {handle(), b.Tensor(F32({1}, {100}))}, {});
  b.EndSubgraph({});
  return b.Finish();
}

TEST(ImporterTest, SharesVariablesBetweenRunsAndSignaturesUntilAReset) {
  BuiltModel model(TotalModel());
  EXPECT_THAT(model.Run({F32({1}, {1})})[0], ElementsAre(101));
  EXPECT_THAT(model.Run({F32({1}, {2})})[0], ElementsAre(103));
  model.session().SelectSignature("peek");
  EXPECT_THAT(model.Run({})[0], ElementsAre(103));
  model.session().ResetState();
  EXPECT_THAT(model.Run({})[0], ElementsAre(100));
}

// An RNN whose one unit sums its input.
std::vector<uint8_t> RunningSumModel() {
  ModelBuilder b;
  TensorSpec state = F32({1, 1});
  state.is_variable = true;
  const int one = b.Tensor(F32({1, 1}, {1}));
  b.EndSubgraph(
      {b.Apply("UNIDIRECTIONAL_SEQUENCE_RNN",
               {b.Input(F32({1, 2, 1})), one, one, b.Tensor(F32({1}, {0})), b.Tensor(state)})});
  return b.Finish();
}

TEST(ImporterTest, KeepsRecurrentStateThroughAChangeOfLengthButNotOfBatch) {
  BuiltModel model(RunningSumModel());
  EXPECT_THAT(model.Run({F32({1, 2, 1}, {1, 2})})[0], ElementsAre(1, 3));
  EXPECT_THAT(model.Run({F32({1, 1, 1}, {4})})[0], ElementsAre(7));
  EXPECT_THAT(model.Run({F32({1, 0, 1})})[0], ElementsAre());
  EXPECT_THAT(model.Run({F32({1, 1, 1}, {1})})[0], ElementsAre(8));
  EXPECT_THAT(model.Run({F32({2, 1, 1}, {5, 6})})[0], ElementsAre(5, 6));
}

TEST(ImporterTest, RoundsEachChannelOfWeightsOrOfAnInput) {
  const TensorSpec x = F32({2, 1}, {1.2, 7.1});
  for (const int zero_point : {0, 126}) {
    ModelBuilder b;
    const auto rounded = [&](int real) {
      return b.Apply("DEQUANTIZE", {b.Apply("QUANTIZE", {real}, S8({1, 2}, zero_point))});
    };
    b.EndSubgraph({rounded(b.Input(x)), rounded(b.Tensor(x))});
    EXPECT_THAT(BuiltModel(b.Finish()).Run({x}), testing::Each(ElementsAre(1, zero_point ? 2 : 8)));
  }
}

TEST(ImporterTest, GivesNoNumberForTheMeanOfNothing) {
  ModelBuilder b;
  b.EndSubgraph({b.Apply("MEAN", {b.Input(F32({0})), b.Tensor(I32({1}, {0}))})});
  EXPECT_TRUE(std::isnan(BuiltModel(b.Finish()).Run({F32({0})})[0].at(0)));
}

TEST(ImporterTest, GivesRecurrentLayersConstantWeights) {
  ModelBuilder b;
  const int half = b.Tensor(S8({0.25}, 0, {1, 1}, {2}));
  b.EndSubgraph({b.Apply(
      "UNIDIRECTIONAL_SEQUENCE_RNN",
      {b.Input(F32({1, 2, 1})), half, half, b.Tensor(F32({1}, {0})), b.Tensor(F32({1, 1}, {0}))})});
  BuiltModel model(b.Finish());
  EXPECT_THAT(model.Run({F32({1, 2, 1}, {4, 6})})[0], ElementsAre(2, 4));
  EXPECT_THAT(model.Operations(), ElementsAre("UNIDIRECTIONAL_SEQUENCE_RNN"));
}

// Three boxes, of which the first two overlap by half. It gives classes, scores and the count.
std::vector<uint8_t> DetectorModel(int classes, int classes_each, int64_t most) {
  flexbuffers::Builder options;
  options.Map([&] {
    for (const char* key : {"y_scale", "x_scale", "h_scale", "w_scale"}) options.Float(key, 1);
    for (const char* key : {"nms_score_threshold", "nms_iou_threshold"}) options.Float(key, 0.5);
    options.Int("num_classes", classes);
    options.Int("max_classes_per_detection", classes_each);
    options.Int("max_detections", most);
  });
  options.Finish();
  ModelBuilder b;
  const int deltas = b.Tensor(F32({1, 3, 4}, Values(12)));
  const int anchors = b.Tensor(F32({3, 4}, {0, 0, 2, 2, 0, 0, 2, 1, 9, 9, 1, 1}));
  const ModelBuilder::Indices found{b.Tensor({}), b.Tensor({}), b.Tensor({}), b.Tensor({})};
  b.Operator("TFLite_Detection_PostProcess", {deltas, b.Input(F32({1, 3, classes})), anchors},
             found, {}, options.GetBuffer());
  b.EndSubgraph({found[1], found[2], found[3]});
  return b.Finish();
}

TEST(ImporterTest, DetectsBoxesThatAreOnTheThresholds) {
  BuiltModel model(DetectorModel(1, 1, 3));
  for (const Driver& driver : kDrivers) {
    model.session().SetDrivers(driver.alone);
    EXPECT_THAT(model.Run({F32({1, 3, 1}, {0.75, 0.5, 0.25})}),
                ElementsAre(Values(3), Values{0.75, 0.5, 0}, Values{2}));
  }
}

TEST(ImporterTest, DetectsSeveralClassesForABox) {
  BuiltModel model(DetectorModel(2, 3, 3));
  for (const Driver& driver : kDrivers) {
    model.session().SetDrivers(driver.alone);
    EXPECT_THAT(model.Run({F32({1, 3, 2}, {0.25, 0.75, 0, 0, 1, 0.5})}),
                ElementsAre(Values{0, 1, 0, 1, 0, 0, 0, 0, 0},
                            Values{1, 0.5, 0, 0.75, 0.25, 0, 0, 0, 0}, Values{2}));
  }
}

TEST(ImporterTest, DoesNotWrapACustomOption) {
  EXPECT_THAT(BuiltModel(DetectorModel(1, 1, (int64_t{1} << 32) + 3)).Failure(),
              HasSubstr("max_detections does not fit"));
}

// Two batch-major sequences, with both directions' results in one output or in two.
std::vector<Values> RunBidirectionalLstm(bool merged) {
  ModelBuilder b;
  const TensorSpec x = F32({2, 3, 1}, {1, -2, 3, 0.5, 2, -1});
  ModelBuilder::Indices inputs(48, -1);
  inputs[0] = b.Input(x);
  for (const int first : {1, 18}) {
    for (int i = first; i < first + 8; ++i) inputs[i] = b.Tensor(F32({1, 1}, {std::sin(i)}));
    for (int i = first + 11; i < first + 15; ++i) inputs[i] = b.Tensor(F32({1}, {std::sin(i)}));
  }
  for (int i = 35; i < 39; ++i) inputs[i] = b.Tensor({.shape = {2, 1}, .is_variable = true});
  ModelBuilder::Indices outputs{b.Tensor({})};
  if (!merged) outputs.push_back(b.Tensor({}));
  b.Operator("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, outputs,
             Options(schema::CreateBidirectionalSequenceLSTMOptions, schema::Activation::TANH, 0, 0,
                     merged, false));
  b.EndSubgraph(outputs);
  BuiltModel model(b.Finish());
  model.Run({x});
  return model.Run({x});  // From the state that the first run left.
}

// TensorFlow Lite is an oracle for the separate outputs only (see operator_cases/layers.py).
TEST(ImporterTest, MergesTheDirectionsOfABatchMajorLstm) {
  const std::vector<Values> separate = RunBidirectionalLstm(false);
  Values interleaved;
  for (size_t i = 0; i < 6; ++i)
    interleaved.insert(interleaved.end(), {separate[0][i], separate[1][i]});
  EXPECT_THAT(RunBidirectionalLstm(true), ElementsAre(interleaved));
}

TEST(ImporterTest, TransposesAnyRankAndType) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    const int rank = 1 + round % 7;
    TensorSpec x = round % 3 == 0 ? F32() : round % 3 == 1 ? I32() : I64();
    Extents strides(rank, 1);
    for (int axis = 0; axis < rank; ++axis) x.shape.push_back(1 + random() % 3);
    for (int axis = rank - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * x.shape[axis];
    x.values.resize(strides[0] * x.shape[0]);
    std::iota(x.values.begin(), x.values.end(), 0);
    Values order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);

    Values want{0};  // Each value is its own position in x.
    for (const double axis : order) {
      Values next;
      for (const double start : want) {
        for (int i = 0; i < x.shape[axis]; ++i) next.push_back(start + i * strides[axis]);
      }
      want = next;
    }
    ModelBuilder b;
    b.EndSubgraph({b.Apply("TRANSPOSE", {b.Input(x), b.Tensor(I32({rank}, order))}, {x.type})});
    ASSERT_EQ(BuiltModel(b.Finish()).Run({x})[0], want) << "round " << round;
  }
}

// Whether the file loads and runs. Anything else must be an error with a message.
bool Survives(const std::vector<uint8_t>& file) {
  try {
    BuiltModel model(file);
    for (size_t i = 0; i < model.session().input_count(); ++i) {
      if (model.session().input(i).length > 1024) return false;  // Valid, but slow.
    }
    model.session().Prepare();
    return true;
  } catch (const SessionError& error) {
    EXPECT_STRNE(error.what(), "");
    return false;
  }
}

TEST(ImporterTest, SurvivesDamagedFiles) {
  std::mt19937 random(1);
  int survivors = 0;
  for (const auto& whole : {FlattenModel(), SparseModel(0), LoopModel({}), BranchModel(2),
                            TotalModel(), RunningSumModel()}) {
    EXPECT_FALSE(Survives({whole.begin(), whole.begin() + whole.size() / 2}));
    for (int round = 0; round < 500; ++round) {
      std::vector<uint8_t> file = whole;
      constexpr uint8_t kTelling[] = {0, 1, 2, 3, 4, 0x80, 0xff};
      file[random() % file.size()] = kTelling[random() % std::size(kTelling)];
      survivors += Survives(file) ? 1 : 0;
    }
  }
  EXPECT_GT(survivors, 100);  // So the damage does get past the verifier.
}

TEST(ImporterTest, ImportsAVeryLongChain) {
  constexpr int kLength = 20'000;
  ModelBuilder b;
  int x = b.Input(F32({1}));
  const int one = b.Tensor(F32({1}, {1}));
  for (int i = 0; i < kLength; ++i) x = b.Apply("ADD", {x, one});
  b.EndSubgraph({x});
  EXPECT_THAT(BuiltModel(b.Finish()).Run({F32({1}, {0})})[0], ElementsAre(kLength));
}

}  // namespace
}  // namespace nnsl::tflite
