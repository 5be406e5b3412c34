// Decides whether outputs are close enough to what a case expects.
#ifndef NNSL_TESTING_CONFORMANCE_JUDGE_H_
#define NNSL_TESTING_CONFORMANCE_JUDGE_H_

#include <span>

#include "absl/status/status.h"
#include "testing/conformance/case.h"

namespace nnsl::conformance {

// How far a stored number may be from the right one.
struct Tolerance {
  double absolute = 0;
  double relative = 0;

  double At(double want) const { return absolute + relative * (want < 0 ? -want : want); }
};

// What one operation of the case may get wrong in an output of this type.
Tolerance ToleranceOf(const Case& test, Type type);

// Fills a buffer with values that all fail for this output, so that an unwritten element shows.
void FillWithWrongValues(const CaseOperand& expected, std::span<std::byte> buffer);

// OK, or which output is wrong and how. `slack`, unless it is empty, has a further absolute
// tolerance for each output.
absl::Status Judge(const Case& test, const Outputs& outputs, std::span<const double> slack = {});

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_JUDGE_H_
