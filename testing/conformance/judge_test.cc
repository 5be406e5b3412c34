#include "testing/conformance/judge.h"

#include <gmock/gmock.h>

#include <cmath>
#include <vector>

namespace nnsl::conformance {
namespace {

using Numbers = std::vector<double>;
using ::testing::HasSubstr;

Case Expecting(Type type, const std::vector<uint32_t>& dimensions, const Numbers& values) {
  return {
      .main = {.operands = {{.type = type, .dimensions = dimensions, .data = Encode(type, values)}},
               .outputs = {0}}};
}

Outputs Got(const Case& test, const Numbers& values) {
  return {{test.main.output(0).dimensions, Encode(test.main.output(0).type, values)}};
}

TEST(Judge, HoldsEachTypeToItsTolerance) {
  const struct {
    Type type;
    bool relaxed;
    double want, close, far;
  } rows[] = {
      {Type::kFloat32, false, 0, 0.9e-5, 1.1e-5},
      {Type::kFloat32, false, 1000, 1000.0005, 1000.0007},
      {Type::kFloat32, true, 1, 1.009, 1.011},
      {Type::kFloat16, false, -3, -3.017, -3.023},
      {Type::kFloat32, false, 0, 0, NAN},
      {Type::kFloat32, false, NAN, -NAN, 0},
      {Type::kFloat32, false, INFINITY, INFINITY, 3e38},
      {Type::kInt32, false, -7, -8, -9},
      {Type::kUint8, false, 127, 128, 129},
      {Type::kUint8, false, 0, 1, 255},
      {Type::kInt8, false, 0, -1, -2},
      {Type::kInt16, false, -1, 0, 1},
      {Type::kBool, false, 1, 1, 0},
  };
  for (const auto& [type, relaxed, want, close, far] : rows) {
    SCOPED_TRACE(testing::Message() << NameOf(type) << " " << want);
    Case test = Expecting(type, {1}, {want});
    test.relaxed = relaxed;
    EXPECT_TRUE(Judge(test, Got(test, {close})).ok());
    EXPECT_FALSE(Judge(test, Got(test, {far})).ok());
    Outputs unwritten = Got(test, {want});
    FillWithWrongValues(test.main.output(0), unwritten[0].data);
    EXPECT_FALSE(Judge(test, unwritten).ok());
  }
}

TEST(Judge, AFloat16OperandLoosensFloat32) {
  Case test = Expecting(Type::kFloat32, {1}, {1});
  test.main.operands.push_back({.type = Type::kFloat16});
  EXPECT_TRUE(Judge(test, Got(test, {1.009})).ok());
}

TEST(Judge, NamesTheFirstWrongElement) {
  const Case test = Expecting(Type::kInt8, {2, 3}, {1, 2, 3, 4, 5, 6});
  const Outputs outputs = Got(test, {1, 2, 3, 4, 9, -6});
  EXPECT_EQ(Judge(test, outputs).message(),
            "output 0 (TENSOR_QUANT8_ASYMM_SIGNED): element [1, 1] of [2, 3]: got 9, want 5 +/- 1 "
            "(2 of 6 wrong, by up to 12)");
  EXPECT_FALSE(Judge(test, outputs, Numbers{10}).ok());
  EXPECT_TRUE(Judge(test, outputs, Numbers{11}).ok());
}

TEST(Judge, ComparesShapesUnlessTheOutputIsIgnored) {
  Case test = Expecting(Type::kInt8, {1, 2}, {1, 2});
  const Outputs outputs = {{{2, 1}, test.main.output(0).data}};
  EXPECT_THAT(Judge(test, outputs).message(), HasSubstr("got shape [2, 1], want [1, 2]"));
  test.main.operands[0].ignored = true;
  EXPECT_TRUE(Judge(test, outputs).ok());
}

TEST(Judge, ComparesSamplesWithTheSoftmaxOfEachRow) {
  Case test = Expecting(Type::kInt32, {2, 4}, Numbers(8));
  test.main.operands.push_back({.data = Encode(Type::kFloat32, Numbers{0, 0, 0, std::log(3)})});
  test.main.inputs = {1};
  test.multinomial_tolerance = 0.1F;
  EXPECT_TRUE(Judge(test, Got(test, {0, 1, 1, 0, 1, 1, 0, 1})).ok());
  EXPECT_FALSE(Judge(test, Got(test, {0, 1, 1, 0, 1, 0, 0, 1})).ok());
  EXPECT_THAT(Judge(test, Got(test, {0, 1, 2, 0, 1, 1, 0, 1})).message(), HasSubstr("sample 2"));
}

}  // namespace
}  // namespace nnsl::conformance
