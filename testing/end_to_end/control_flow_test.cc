// IF and WHILE, which the library runs itself.
#include "testing/end_to_end/fixture.h"

namespace nnsl::testing {
namespace {

using ControlFlowTest = ApiTest;

constexpr int32_t kBool = ANEURALNETWORKS_TENSOR_BOOL8;

// Input 0 < input 1, both of shape [1]. Further inputs of these shapes are ignored.
Model Less(const std::vector<Indices>& ignored = {}) {
  Model model(Api());
  Indices inputs = {model.AddOperand(kFloat, {1}), model.AddOperand(kFloat, {1})};
  for (const Indices& dimensions : ignored) inputs.push_back(model.AddOperand(kFloat, dimensions));
  const uint32_t result = model.AddOperand(kBool, {1});
  model.AddOperation(ANEURALNETWORKS_LESS, {inputs[0], inputs[1]}, {result});
  EXPECT_CODE(kOk, model.Finish(inputs, {result}));
  return model;
}

// a < b ? then(a, b) : otherwise(a, b), and the result of adding that to a model.
Model Choice(const Model& then, const Model& otherwise, const Indices& condition_shape = {1}) {
  Model model(Api());
  const uint32_t a = model.AddOperand(kFloat, {1});
  const uint32_t b = model.AddOperand(kFloat, {1});
  const uint32_t condition = model.AddOperand(kBool, condition_shape);
  const uint32_t result = model.AddOperand(kFloat, {1});
  model.AddOperation(ANEURALNETWORKS_LESS, {a, b}, {condition});
  model.AddOperation(ANEURALNETWORKS_IF,
                     {condition, model.AddBody(then), model.AddBody(otherwise), a, b}, {result});
  model.Finish({a, b}, {result});
  return model;
}

// while (a < b) a = body(a, b)
Model Loop(const Model& condition, const Model& body) {
  Model model(Api());
  const uint32_t a = model.AddOperand(kFloat, {1});
  const uint32_t b = model.AddOperand(kFloat, {1});
  const uint32_t result = model.AddOperand(kFloat, {1});
  model.AddOperation(ANEURALNETWORKS_WHILE, {model.AddBody(condition), model.AddBody(body), a, b},
                     {result});
  model.Finish({a, b}, {result});
  return model;
}

// a + a
Model Doubling() {
  Model model(Api());
  const uint32_t a = model.AddOperand(kFloat, {1});
  const uint32_t b = model.AddOperand(kFloat, {1});
  EXPECT_CODE(kOk, model.Finish({a, b}, {AddBinary(model, ANEURALNETWORKS_ADD, a, a, {1})}));
  return model;
}

// limit -> 1, and then the powers of two below the limit.
Model GrowingLoop() {
  // (count, limit, list) -> (count + count, limit + 0, list followed by count)
  Model body(Api());
  const Indices inputs = {body.AddOperand(kFloat, {1}), body.AddOperand(kFloat, {1}),
                          body.AddOperand(kFloat, {0})};
  const Indices outputs = {AddBinary(body, ANEURALNETWORKS_ADD, inputs[0], inputs[0], {1}),
                           body.AddOperand(kFloat, {1}), body.AddOperand(kFloat, {0})};
  body.AddOperation(ANEURALNETWORKS_RELU, {inputs[1]}, {outputs[1]});
  body.AddOperation(ANEURALNETWORKS_CONCATENATION,
                    {inputs[2], inputs[0], body.AddScalar(ANEURALNETWORKS_INT32, 0)}, {outputs[2]});
  EXPECT_CODE(kOk, body.Finish(inputs, outputs));

  Model model(Api());
  const uint32_t one = model.AddOperand(kFloat, {1});
  const float value = 1;
  model.SetValue(one, &value, sizeof value);
  const uint32_t limit = model.AddOperand(kFloat, {1});
  const Indices results = {model.AddOperand(kFloat, {1}), model.AddOperand(kFloat, {1}),
                           model.AddOperand(kFloat, {})};
  model.AddOperation(ANEURALNETWORKS_WHILE,
                     {model.AddBody(Less({{0}})), model.AddBody(body), one, limit, one}, results);
  EXPECT_CODE(kOk, model.Finish({limit}, {results[2]}));
  return model;
}

TEST_F(ControlFlowTest, PlacesBodiesLikeAnyGraph) {
  const Model model = Choice(AddModel({1}), Chain({ANEURALNETWORKS_MUL}, {}));
  const Compilation compilation = Compile(model, PluginFile("example"));
  EXPECT_THAT(PlacedOn(compilation),
              ElementsAre("nnapi-reference", "", "example-cpu", "nnapi-reference"));
  EXPECT_THAT(Compute(compilation, {{2}, {5}}), ElementsAre(7));
  EXPECT_THAT(Compute(compilation, {{5}, {2}}), ElementsAre(10));

  bool supported[2] = {};
  for (const auto& [driver, expected] :
       {std::pair(PluginFile("example"), false), {"reference", true}}) {
    const ANeuralNetworksDevice* device = DeviceOf(driver);
    ASSERT_OK(api_.ANeuralNetworksModel_getSupportedOperationsForDevices(model.get(), &device, 1,
                                                                         supported));
    EXPECT_THAT(supported, Each(expected));
  }
}

TEST_F(ControlFlowTest, LoopsAnyNumberOfTimesAndNests) {
  const Model loop = Loop(Less(), Doubling());
  const Compilation compilation = Compile(Choice(loop, loop));
  for (const auto& [limit, expected] :
       {std::pair<float, float>(0, 1), {2, 2}, {3, 4}, {1000, 1024}}) {
    EXPECT_THAT(Compute(compilation, {{1}, {limit}}), ElementsAre(expected));
  }
  EXPECT_EQ(compilation.counter(NNSL_COUNTER_PREPARES), 3);  // A shared body is compiled once.
}

TEST_F(ControlFlowTest, LoopStateMayGrow) {
  const Compilation compilation = Compile(GrowingLoop());
  Request request(compilation, {{1 << 20}}, 21);
  ASSERT_OK(request.execution.Compute());
  EXPECT_EQ(request.output.back(), 1 << 19);
  Request short_request(compilation, {{8}}, 3);
  EXPECT_CODE(kInsufficient, short_request.execution.Compute());
  Indices dimensions;
  short_request.execution.GetOutputDimensions(0, &dimensions);
  EXPECT_THAT(dimensions, ElementsAre(4));
}

TEST_F(ControlFlowTest, CompilingCountsOnlyAgainstATimeoutThatWasSet) {
  const Compilation compilation = Compile(GrowingLoop(), PluginFile("faulty"));
  Request request(compilation, {{4}}, 3);
  SetVariable("NNSL_FAULT", "prepare:delay=2100@1");
  ASSERT_OK(request.execution.Compute());
  EXPECT_THAT(request.output, ElementsAre(1, 1, 2));

  SetVariable("NNSL_FAULT", "prepare:delay=20");
  Request longer(compilation, {{64}}, 7);
  longer.execution.SetLoopTimeout(10'000'000);
  EXPECT_CODE(ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT, longer.execution.Compute());
}

TEST_F(ControlFlowTest, EndlessLoopTimesOut) {
  EXPECT_LE(api_.ANeuralNetworks_getDefaultLoopTimeout(),
            api_.ANeuralNetworks_getMaximumLoopTimeout());
  Request request(Compile(Loop(Less(), Doubling())), {{0}, {1}}, 1);
  request.execution.SetLoopTimeout(1'000'000);
  EXPECT_CODE(ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT, request.execution.Compute());
}

TEST_F(ControlFlowTest, RefusesBodiesThatDoNotMatch) {
  const Model add = AddModel({1});
  EXPECT_CODE(kBadData, Choice(add, AddModel({2})).result());
  EXPECT_CODE(kBadData, Choice(Less(), add).result());
  EXPECT_CODE(kBadData, Choice(add, add, {0}).result());
  EXPECT_CODE(kBadData, Loop(add, add).result());
  EXPECT_CODE(kBadData, Loop(Less(), Less()).result());
  EXPECT_CODE(kBadData, Loop(Less({{1}}), add).result());
}

TEST_F(ControlFlowTest, NestingHasALimit) {
  Model model = AddModel({1});
  for (int depth = 0; depth < 64; ++depth) model = Choice(model, model);
  EXPECT_THAT(Compute(Compile(model), {{1}, {2}}), ElementsAre(3));
  EXPECT_CODE(kBadData, Choice(model, model).result());
}

}  // namespace
}  // namespace nnsl::testing
