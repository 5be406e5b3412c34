#include "testing/conformance/random/random_case.h"

#include <gtest/gtest.h>

#include <set>

#include "hal/ops/operation.h"

namespace nnsl::conformance {
namespace {

Bytes AllData(const Case& test) {
  Bytes all;
  for (const CaseOperand& operand : test.main.operands) {
    all.insert(all.end(), operand.data.begin(), operand.data.end());
  }
  return all;
}

TEST(RandomCase, EachRoundHasEveryOperation) {
  std::set<int32_t> seen;
  for (size_t index = 3 * CasesPerRound(); index < 4 * CasesPerRound(); ++index) {
    const absl::StatusOr<Case> test = GenerateCase(7, index);
    ASSERT_TRUE(test.ok()) << test.status();
    for (const CaseOperation& operation : test->main.operations) seen.insert(operation.code);
  }
  for (const int prefix : {0, NNSL_EXTENSION_PREFIX}) {
    for (int32_t code = NNSL_EXTENSION_CODE(prefix, 0); IsDefined(code); ++code) {
      EXPECT_TRUE(seen.contains(code)) << OperationName(code) << " has no recipe";
    }
  }
  EXPECT_GT(seen.size(), ANEURALNETWORKS_REVERSE + 1);
}

TEST(RandomCase, EachOperationHasAnInputWhenIsolated) {
  for (size_t index = 0; index < CasesPerRound(); ++index) {
    const Case test = GenerateCase(1, index).value();
    for (const CaseOperation& operation : test.main.operations) {
      EXPECT_FALSE(Isolate(test.main, operation).inputs.empty()) << test.name;
    }
  }
}

TEST(RandomCase, DependsOnTheSeedAndTheIndexAlone) {
  const Bytes data = AllData(GenerateCase(1, 5).value());
  EXPECT_NE(AllData(GenerateCase(2, 5).value()), data);
  EXPECT_NE(AllData(GenerateCase(1, 5 + CasesPerRound()).value()), data);
  EXPECT_EQ(AllData(GenerateCase(1, 5).value()), data);
}

}  // namespace
}  // namespace nnsl::conformance
