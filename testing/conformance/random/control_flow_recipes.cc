// IF and WHILE.
#include <utility>

#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {
namespace {

// A builder for a referenced model, whose inputs are like these operands of `outer`.
CaseBuilder BodyWith(CaseBuilder& outer, const Ids& operands) {
  CaseBuilder body(outer.dice(), {.type = outer.type()});
  for (const Id id : operands) {
    const Id input = body.Declare(outer.format(id), outer.shape(id), Lifetime::kInput);
    body.operand(input).data = outer.operand(id).data;  // With none, it would count as omitted.
  }
  return body;
}

// In `body`, makes the next output from two of its operands, in the format of the first.
void Combine(CaseBuilder& body, int32_t code, Id x, Id y) {
  body.Expose(body.Apply(code, {x, y, body.Int(kLinear)}));
}

Id ResultLike(CaseBuilder& b, Id x) {
  return b.Declare(b.format(x), b.shape(x), Lifetime::kTemporary);
}

void If(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  const Id condition =
      b.Random({Type::kBool}, {1}, {}, b.dice().Pick({Role::kInput, Role::kWeights}));
  const Ids arguments = {b.Input(shape), b.Input(shape)};
  Ids inputs = {condition};
  for (const int32_t branch_code : {ANEURALNETWORKS_ADD, ANEURALNETWORKS_SUB}) {
    CaseBuilder branch = BodyWith(b, arguments);
    Combine(branch, branch_code, 0, 1);
    inputs.push_back(b.Reference(std::move(branch)));
  }
  inputs.insert(inputs.end(), arguments.begin(), arguments.end());
  b.Connect(code, inputs, {ResultLike(b, arguments[0])});
}

// while (counter < limit) { total += step; counter += 1; }
void While(CaseBuilder& b, int32_t code) {
  enum : Id { kTotal, kCounter, kStep, kLimit };
  const Shape shape = AnyShape(b.dice(), 1, 4);
  // With one format and few bits, the additions are exact, and errors do not pile up.
  const Format format = Format::Spanning(b.type(), {-8, 8});
  const Ids state = {b.Random(format, shape, {-2, 2}), b.Tensor({Type::kInt32}, {1}, {0}),
                     b.Random(format, shape, {-1.5, 1.5}),
                     b.Random({Type::kInt32}, {1}, {0, 4}, Role::kWeights)};
  b.WillSum(kTensorByteLimit, {state[kTotal], state[kStep]});

  CaseBuilder condition = BodyWith(b, state);
  condition.Apply(ANEURALNETWORKS_LESS, {kCounter, kLimit}, {Type::kBool});
  CaseBuilder body = BodyWith(b, state);
  Combine(body, ANEURALNETWORKS_ADD, kTotal, kStep);
  Combine(body, ANEURALNETWORKS_ADD, kCounter,
          body.Tensor({Type::kInt32}, {1}, {1}, Role::kConstant));

  Ids inputs = {b.Reference(std::move(condition)), b.Reference(std::move(body))};
  inputs.insert(inputs.end(), state.begin(), state.end());
  b.Connect(code, inputs, {ResultLike(b, state[kTotal])});
}

constexpr OperationRecipe kControlFlowRecipes[] = {
    {ANEURALNETWORKS_IF, kNumbers, If},
    {ANEURALNETWORKS_WHILE, kNumbers, While},
};

}  // namespace

std::span<const OperationRecipe> ControlFlowRecipes() { return kControlFlowRecipes; }

}  // namespace nnsl::conformance
