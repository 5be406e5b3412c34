// Models in which the inputs' values decide a shape or the course of a loop, and random numbers.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "testing/models/model_check.h"

namespace nnsl::tflite {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pointwise;

Extents OutputShape(BuiltModel& model, size_t index) {
  const auto shape = ShapeOf(model.session().output(index));
  return {shape.begin(), shape.end()};
}

std::vector<const NnslSessionInternals*> StagesOf(BuiltModel& model) {
  std::vector stages{&model.session().Internals()};
  while (stages.back()->next != nullptr) stages.push_back(stages.back()->next);
  return stages;
}

// tf.boolean_mask(2 * x, x > 0), and the largest of those.
std::vector<uint8_t> MaskModel() {
  ModelBuilder b;
  const int x = b.Input(F32({4}));
  const int doubled = b.Apply("ADD", {x, x});
  const int is_positive = b.Apply("GREATER", {x, b.Tensor(F32({}, {0}))}, Bool());
  const int kept = b.Apply("GATHER_ND", {doubled, b.Apply("WHERE", {is_positive}, I64())});
  b.EndSubgraph({kept, b.Apply("REDUCE_MAX", {kept, b.Tensor(I32({1}, {0}))})});
  return b.Finish();
}

TEST(StagesTest, GivesEachRunItsOwnShapes) {
  BuiltModel model(MaskModel());
  std::mt19937 random(1);
  for (const Driver& driver : kDrivers) {
    model.session().SetDrivers(driver.alone);
    for (int run = 0; run < 40; ++run) {
      Values x;
      Values kept;
      while (x.size() < 4) {
        if (x.emplace_back(static_cast<int>(random() % 9) - 4) > 0) kept.push_back(2 * x.back());
      }
      const std::vector<Values> results = model.Run({F32({4}, x)});
      ASSERT_EQ(results[0], kept);
      ASSERT_THAT(OutputShape(model, 0), ElementsAre(kept.size()));
      ASSERT_EQ(results[1][0],
                kept.empty() ? std::numeric_limits<float>::lowest() : std::ranges::max(kept));
    }
  }
}

TEST(StagesTest, CompilesOnlyWhatFollowsACountAndOnlyOnce) {
  BuiltModel model(MaskModel());
  const auto compilations_for = [&](const Values& x) {
    model.Run({F32({4}, x)});
    const auto stages = StagesOf(model);
    EXPECT_EQ(stages.size(), 2);
    // Neither the ADD nor the GREATER is done again.
    EXPECT_THAT(std::span(stages[1]->origins, stages[1]->operation_count),
                testing::Each(testing::Gt(1)));
    return std::array{stages[0]->compilation, stages[1]->compilation};
  };
  const auto two = compilations_for({1, 0, 1, 0});
  const auto three = compilations_for({1, 1, 1, 0});
  EXPECT_EQ(two[0], three[0]);
  EXPECT_NE(two[1], three[1]);
  EXPECT_EQ(compilations_for({0, 0, 5, 6}), two);
}

TEST(StagesTest, FillsAsMuchOfABoundBufferAsARunNeeds) {
  BuiltModel model(MaskModel());
  EXPECT_FALSE(model.session().output(0).shape_varies);
  model.Run({F32({4}, {1, 1, 1, 1})});
  EXPECT_TRUE(model.session().output(0).shape_varies);
  std::array<float, 2> room{-1, -1};
  model.session().BindOutput(0, room.data(), sizeof room);
  model.Run({F32({4}, {0, 3, 0, 0})});
  EXPECT_THAT(room, ElementsAre(6, -1));
  EXPECT_THAT(model.Failure({F32({4}, {1, 2, 3, 0})}),
              HasSubstr("output 0 has the shape [3] and needs 12 bytes, but its buffer has 8"));
  model.session().BindOutput(0, nullptr, 0);
  EXPECT_THAT(model.Run({F32({4}, {1, 2, 3, 0})})[0], ElementsAre(2, 4, 6));
}

// As many ones as the input says.
std::vector<uint8_t> FillModel() {
  ModelBuilder b;
  b.EndSubgraph({b.Apply("FILL", {b.Input(I32({1})), b.Tensor(F32({}, {1}))})});
  return b.Finish();
}

TEST(StagesTest, SurvivesValuesThatMakeNoShape) {
  BuiltModel model(FillModel());
  EXPECT_THAT(model.Failure({I32({1}, {-3})}), HasSubstr("FILL (operator 0)"));
  EXPECT_THAT(model.Failure({I32({1}, {2e9})}), HasSubstr("limit of 4 GiB"));
  EXPECT_THAT(model.Run({I32({1}, {0})})[0], IsEmpty());
  EXPECT_THAT(model.Run({I32({1}, {2})})[0], ElementsAre(1, 1));
}

TEST(StagesTest, StaysRightWhenItDropsOldStages) {
  BuiltModel model(FillModel());
  for (int run = 0; run < 1200; ++run) {
    const int length = run % 1100;
    ASSERT_EQ(model.Run({I32({1}, {1.0 * length})})[0], Values(length, 1));
  }
}

TEST(StagesTest, ListsUnsupportedOperatorsBeforeAnyRun) {
  ModelBuilder b;
  b.EndSubgraph({b.Apply("Mystery", {b.Apply("WHERE", {b.Input(Bool({2}))}, I64())})});
  BuiltModel model(b.Finish());
  EXPECT_THAT([&] { model.session().Prepare(); },
              testing::ThrowsMessage<SessionError>(HasSubstr("Mystery (1)")));
}

TEST(StagesTest, SlicesAsManyBoxesAsASuppressionKeeps) {
  ModelBuilder b;
  const int boxes = b.Tensor(F32({3, 4}, {0, 0, 2, 2, 0, 0, 2, 2.1, 5, 5, 6, 6}));
  const ModelBuilder::Indices found{b.Tensor(I32()), b.Tensor(I32())};
  b.Operator(
      "NON_MAX_SUPPRESSION_V4",
      {boxes, b.Input(F32({3})), b.Tensor(I32({}, {3})), b.Tensor(F32({}, {0.5})), b.Input(F32())},
      found);
  const auto sliced = [&] {
    const int size = b.Apply("RESHAPE", {found[1], b.Tensor(I32({1}, {1}))}, I32());
    return b.Apply("SLICE", {found[0], b.Tensor(I32({1}, {0})), size}, I32());
  };
  b.EndSubgraph({sliced(), sliced()});
  BuiltModel model(b.Finish());
  EXPECT_THAT(model.Run({F32({3}, {1, 2, 3}), F32({}, {0})})[1], ElementsAre(2, 1));
  EXPECT_THAT(model.Run({F32({3}, {1, 2, 3}), F32({}, {2.5})})[1], ElementsAre(2));
  EXPECT_EQ(StagesOf(model).size(), 3);  // For the threshold, for the count, and the rest.
}

// Joins x to itself until its sum reaches 10.
TEST(StagesTest, FollowsALoopWhoseShapesGrow) {
  ModelBuilder b;
  b.EndSubgraph(
      {b.Apply("WHILE", {b.Input(F32({1}))}, F32(), Options(schema::CreateWhileOptions, 1, 2))});
  const int sum = b.Apply("SUM", {b.Input(F32({1})), b.Tensor(I32({1}, {0}))});
  b.EndSubgraph({b.Apply("LESS", {sum, b.Tensor(F32({}, {10}))}, Bool())});
  const int x = b.Input(F32({1}));
  b.EndSubgraph({b.Apply("CONCATENATION", {x, x})});
  BuiltModel model(b.Finish());
  EXPECT_EQ(model.Run({F32({1}, {3})})[0], Values(4, 3));
  EXPECT_EQ(model.Run({F32({1}, {11})})[0], Values(1, 11));
  EXPECT_EQ(model.Run({F32({1}, {1})})[0], Values(16, 1));
}

// If the flag is set, it adds x to a variable. It gives the variable as often as a count says.
TEST(StagesTest, ChangesAVariableInABranchAndOnlyIfTheRunSucceeds) {
  ModelBuilder b;
  const auto handle = [&] { return b.Apply("VAR_HANDLE", {}, {schema::TensorType::RESOURCE}); };
  b.Operator("IF", {b.Input(Bool()), b.Input(F32({1}))}, {},
             Options(schema::CreateIfOptions, 1, 2));
  b.EndSubgraph(
      {b.Apply("TILE", {b.Apply("READ_VARIABLE", {handle()}, F32({1})), b.Input(I32({1}))})});
  const int sum =
      b.Apply("ADD", {b.Apply("READ_VARIABLE", {handle()}, F32({1})), b.Input(F32({1}))});
  b.Operator("ASSIGN_VARIABLE", {handle(), sum}, {});
  b.EndSubgraph({});
  b.Input(F32({1}));
  b.EndSubgraph({});
  BuiltModel model(b.Finish());
  const auto inputs = [](double flag, double count) {
    return std::vector{Bool({}, {flag}), F32({1}, {5}), I32({1}, {count})};
  };
  EXPECT_THAT(model.Run(inputs(1, 1))[0], ElementsAre(5));
  EXPECT_THAT(model.Run(inputs(0, 2))[0], ElementsAre(5, 5));
  EXPECT_NE(model.Failure(inputs(1, -1)), "");
  EXPECT_THAT(model.Run(inputs(1, 1))[0], ElementsAre(10));
}

std::vector<uint8_t> RandomModel(const char* name, int64_t seed, int64_t seed2, double count) {
  ModelBuilder b;
  b.EndSubgraph({b.Apply(name, {b.Tensor(I32({1}, {count}))}, F32(),
                         Options(schema::CreateRandomOptions, seed, seed2))});
  return b.Finish();
}

TEST(RandomTest, RepeatsSeededNumbersAfterAReset) {
  BuiltModel model(RandomModel("RANDOM_UNIFORM", 1, 2, 5));
  const Values first = model.Run({})[0];
  EXPECT_THAT(first,
              Pointwise(DoubleNear(1e-7), Values{0.40639675, 0.85759962, 0.05539584, 0.08587229,
                                                 0.41215360}));  // As in TensorFlow Lite.
  EXPECT_THAT(model.Run({})[0], Not(Contains(first[0])));
  model.session().ResetState();
  EXPECT_EQ(model.Run({})[0], first);
  EXPECT_THAT(BuiltModel(RandomModel("RANDOM_STANDARD_NORMAL", 1, 2, 3)).Run({})[0],
              Pointwise(DoubleNear(1e-5), Values{-1.046779, 0.839705, 1.235836}));
}

TEST(RandomTest, DrawsOtherNumbersInEachSessionWithoutASeed) {
  const std::vector<uint8_t> file = RandomModel("RANDOM_UNIFORM", 0, 0, 8);
  EXPECT_NE(BuiltModel(file).Run({}), BuiltModel(file).Run({}));
}

TEST(RandomTest, DrawsClassesInProportion) {
  constexpr double kSamples = 4000;
  ModelBuilder b;
  b.EndSubgraph({b.Apply("MULTINOMIAL", {b.Input(F32({1, 4})), b.Tensor(I32({}, {kSamples}))},
                         I64(), Options(schema::CreateRandomOptions, 1, 2))});
  BuiltModel model(b.Finish());
  for (const Driver& driver : kDrivers) {
    model.session().SetDrivers(driver.alone);
    const Values drawn = model.Run({F32({1, 4}, {-INFINITY, 100, 100 + std::log(3), NAN})})[0];
    EXPECT_NEAR(std::ranges::count(drawn, 1) / kSamples, 0.25, 0.03);
    EXPECT_EQ(std::ranges::count(drawn, 1) + std::ranges::count(drawn, 2), kSamples);
  }
}

}  // namespace
}  // namespace nnsl::tflite
