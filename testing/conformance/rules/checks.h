// The check of each rule. rules.cc has the text that it enforces.
#ifndef NNSL_TESTING_CONFORMANCE_RULES_CHECKS_H_
#define NNSL_TESTING_CONFORMANCE_RULES_CHECKS_H_

#include "absl/status/status.h"
#include "testing/conformance/rules/subject.h"

namespace nnsl::conformance {

// device_checks.cc
absl::Status CheckLaterMinor(Subject& subject);
absl::Status CheckOtherMajor(Subject& subject);
absl::Status CheckDescription(Subject& subject);
absl::Status CheckVerdicts(Subject& subject);
absl::Status CheckAcceptedIsPrepared(Subject& subject);

// execution_checks.cc
absl::Status CheckExecutes(Subject& subject);
absl::Status CheckRepeatable(Subject& subject);
absl::Status CheckNoStrayWrites(Subject& subject);
absl::Status CheckNoStrayReads(Subject& subject);
absl::Status CheckInputsUnchanged(Subject& subject);
absl::Status CheckAnyAlignment(Subject& subject);
absl::Status CheckConcurrency(Subject& subject);
absl::Status CheckNoLeaks(Subject& subject);
absl::Status CheckBadIndices(Subject& subject);
absl::Status CheckFailuresExplained(Subject& subject);
absl::Status CheckDeadlines(Subject& subject);

// optional_table_checks.cc
absl::Status CheckCaching(Subject& subject);
absl::Status CheckDeviceMemory(Subject& subject);
absl::Status CheckFenceOrder(Subject& subject);
absl::Status CheckFailedDependency(Subject& subject);
absl::Status CheckBinding(Subject& subject);
absl::Status CheckProfile(Subject& subject);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RULES_CHECKS_H_
