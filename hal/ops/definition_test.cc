// What holds for every operation: its worked examples are accepted, and nothing near them is.
#include "hal/ops/definition.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <vector>

#include "hal/graph/status.h"
#include "hal/ops/examples/example_graph.h"
#include "hal/ops/operation.h"
#include "hal/ops/signature.h"

namespace nnsl::examples {
namespace {

using ::testing::StartsWith;

absl::Status ValidateExample(const Example& example) {
  return Validate(ExampleGraph(example).operation());
}

absl::StatusOr<std::vector<Shape>> ShapesOf(const Example& example) {
  const ExampleGraph graph(example);
  NNSL_RETURN_IF_ERROR(Validate(graph.operation()));
  std::vector<Shape> shapes(example.outputs.size());
  NNSL_RETURN_IF_ERROR(InferShapes(graph.operation(), shapes));
  return shapes;
}

void ExpectRejection(const absl::Status& status, const Example& example) {
  EXPECT_EQ(ToResultCode(status), ANEURALNETWORKS_BAD_DATA) << example;
  EXPECT_THAT(status.message(), StartsWith(OperationName(example.code) + " (operation 7): "));
}

TEST(Definitions, CoverEveryCodeOnce) {
  std::vector<int32_t> expected;
  for (int32_t code = ANEURALNETWORKS_ADD; code <= ANEURALNETWORKS_REVERSE; ++code)
    expected.push_back(code);
  ASSERT_EQ(expected.size(), 106);
  while (expected.size() < AllDefinitions().size()) {
    expected.push_back(NNSL_EXTENSION_CODE(NNSL_EXTENSION_PREFIX, expected.size() - 106));
  }
  std::vector<int32_t> codes;
  for (const Definition* definition : AllDefinitions()) codes.push_back(definition->id.code);
  EXPECT_EQ(codes, expected);
  EXPECT_FALSE(IsDefined(106));
  EXPECT_FALSE(IsDefined(-1));
  EXPECT_EQ(OperationName(0x20001), "operation 0x20001");
}

class EachOperation : public testing::TestWithParam<const Definition*> {
 protected:
  static const Definition& definition() { return *GetParam(); }
  static bool IsControlFlow() { return definition().infer == nullptr; }

  static Examples Worked() {
    Examples own;
    std::ranges::copy_if(AllExamples(), std::back_inserter(own), [](const Example& example) {
      return example.code == definition().id.code;
    });
    return own;
  }

  // One for each signature and main type.
  static Examples Declared() {
    Examples all;
    for (const Signature& signature : definition().signatures()) {
      for (const MainType& main : definition().types) {
        all.push_back(Declare(definition(), signature, main.type));
      }
    }
    return all;
  }
};

TEST_P(EachOperation, HasOneMainOperandAndDistinctNames) {
  for (const Signature& signature : definition().signatures()) {
    EXPECT_EQ(std::ranges::count_if(signature.inputs, &Slot::main) +
                  std::ranges::count_if(signature.outputs, &Slot::main),
              1);
    std::set<std::pair<std::string_view, std::string_view>> names;
    for (const Slot& slot : signature.inputs) {
      EXPECT_TRUE(!slot.name.empty() && names.emplace(slot.group, slot.name).second) << slot.name;
    }
  }
}

TEST_P(EachOperation, AcceptsEveryTypeAndSignatureWithUnknownShapes) {
  for (const Example& example : Declared()) {
    const ExampleGraph graph(example);
    ASSERT_EQ(Validate(graph.operation()), absl::OkStatus()) << example;
    EXPECT_GE(RequiredFeatureLevel(graph.operation()), definition().since);
    EXPECT_GE(EstimateWork(graph.operation()), 1);
    EXPECT_FALSE(!IsControlFlow() && IsResolved(graph.operation()));
  }
}

TEST_P(EachOperation, InfersTheShapesOfItsExamples) {
  EXPECT_GE(Worked().size(), IsControlFlow() ? 0 : 1);
  for (const Example& example : Worked()) {
    const auto shapes = ShapesOf(example);
    ASSERT_EQ(shapes.status(), absl::OkStatus()) << example;
    for (size_t i = 0; i < shapes->size(); ++i) {
      Shape expected = example.outputs[i].shape;
      if (definition().data_dependent_shape) expected[0] = kUnknown;
      EXPECT_EQ((*shapes)[i].ToString(), expected.ToString()) << example;
    }
  }
}

// Where the specification lets one operand's type change while all the others stay.
bool MayChangeAlone(int32_t code, size_t index, Type from, Type to) {
  const auto both_in = [&](std::initializer_list<Type> types) {
    return std::ranges::count(types, from) > 0 && std::ranges::count(types, to) > 0;
  };
  using enum Type;
  switch (code) {
    case ANEURALNETWORKS_DEPTHWISE_CONV_2D:
      if (index == 8 && both_in({kInt32Scalar, kBoolScalar})) return true;  // The other padding.
      [[fallthrough]];
    case ANEURALNETWORKS_CONV_2D:
    case ANEURALNETWORKS_GROUPED_CONV_2D:
    case ANEURALNETWORKS_TRANSPOSE_CONV_2D:
      return index == 1 && both_in({kUint8, kInt8, kInt8PerChannel}) &&
             (from == kInt8PerChannel || to == kInt8PerChannel);
    case ANEURALNETWORKS_ARGMAX:
    case ANEURALNETWORKS_ARGMIN:
      return index == 0 && both_in({kFloat32, kFloat16, kInt32, kUint8, kInt8});
    case ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM:
      return index == 1 && both_in({kUint8, kInt8});
    case ANEURALNETWORKS_LSH_PROJECTION:
      return index == 1 && both_in({kFloat32, kFloat16, kInt32, kUint8});
    case ANEURALNETWORKS_RANDOM_MULTINOMIAL:
      return both_in({kFloat32, kFloat16});
    case ANEURALNETWORKS_CAST:
      return both_in({kFloat32, kFloat16, kInt32, kUint8});
    case ANEURALNETWORKS_QUANTIZE:
      return both_in({kFloat32, kFloat16}) || both_in({kUint8, kInt8});
    case ANEURALNETWORKS_DEQUANTIZE:
      return both_in({kFloat32, kFloat16}) ||
             both_in({kUint8, kInt8, kInt8Symmetric, kInt8PerChannel});
    case ANEURALNETWORKS_RANK:
      return index == 0 && IsTensor(to) && to != kInt64;
    case ExtensionCode(NNSL_CAST):
    case ExtensionCode(NNSL_BITCAST):
      return (index != 1 || code == ExtensionCode(NNSL_CAST)) && IsTensor(to) &&
             to != kInt8PerChannel;
    case ANEURALNETWORKS_IF:
      return index >= 3;
    case ANEURALNETWORKS_WHILE:
      return index >= 2;
    default:
      return false;
  }
}

TEST_P(EachOperation, RejectsAnyOtherTypeOfAnyOperand) {
  for (const Example& example : IsControlFlow() ? Declared() : Worked()) {
    ExampleGraph graph(example);
    for (uint32_t index = 0; index < graph.graph().operand_count(); ++index) {
      const Type original = graph.graph().operand(index).type();
      for (const TypeInfo& info : AllTypes()) {
        if (info.type == original || MayChangeAlone(example.code, index, original, info.type))
          continue;
        graph.SetType(index, info.type);
        SCOPED_TRACE(testing::Message() << "operand " << index << " as " << info.name);
        ExpectRejection(Validate(graph.operation()), example);
      }
      graph.SetType(index, original);
    }
  }
}

// Cuts one side's list to each shorter length, and then repeats its last operand.
void CheckCounts(const Example& full, Values Example::* side, std::span<const Slot> slots) {
  const Values& operands = full.*side;
  Example changed = full;
  for (size_t count = 0; count < slots.size(); ++count) {
    changed.*side = Values(operands.begin(), operands.begin() + static_cast<int>(count));
    // A list that is cut before its explicit padding ends may be a whole one with implicit padding.
    const bool may_be_implicit =
        std::ranges::count(slots, "pad_left", &Slot::name) > 0 && (count == 7 || count == 8);
    if (slots[count].optional) {
      EXPECT_EQ(ValidateExample(changed), absl::OkStatus()) << changed;
    } else if (!may_be_implicit) {
      ExpectRejection(ValidateExample(changed), changed);
    }
  }
  changed.*side = operands;
  (changed.*side).push_back(operands.back());
  EXPECT_EQ(ValidateExample(changed).ok(), slots.back().repeated) << changed;
}

TEST_P(EachOperation, RejectsTooFewOperandsAndTooMany) {
  for (const Signature& signature : definition().signatures()) {
    const Example full = Declare(definition(), signature, definition().types[0].type);
    CheckCounts(full, &Example::inputs, signature.inputs);
    CheckCounts(full, &Example::outputs, signature.outputs);
  }
}

TEST_P(EachOperation, RejectsWrongRanks) {
  for (const Example& example : Worked()) {
    for (size_t index = 0; index < example.inputs.size(); ++index) {
      const Value& input = example.inputs[index];
      if (!IsTensor(input.type) || input.omitted) continue;
      const ExampleGraph graph(example);
      const Slot& slot = PlacedAt(SignatureOf(definition(), graph.operation()), graph.operation(),
                                  static_cast<int>(index))
                             .slot;
      for (const int rank : {slot.min_rank - 1, slot.max_rank + 1}) {
        if (rank > kMaxRank) continue;
        Example changed = example;
        changed.inputs[index].shape = Shape(std::vector<int32_t>(rank, 1));
        changed.inputs[index].elements = {0};
        ExpectRejection(slot.early ? ValidateExample(changed) : ShapesOf(changed).status(),
                        changed);
      }
    }
  }
}

TEST_P(EachOperation, RejectsAMissingFirstInput) {
  for (Example example : Worked()) {
    example.inputs[0].omitted = true;
    ExpectRejection(ShapesOf(example).status(), example);
  }
}

INSTANTIATE_TEST_SUITE_P(, EachOperation,
                         testing::ValuesIn(AllDefinitions().begin(), AllDefinitions().end()),
                         [](const auto& info) { return std::string(info.param->id.name); });

}  // namespace
}  // namespace nnsl::examples
