// Works out what a generated case should give, by running it on the reference device.
#ifndef NNSL_TESTING_CONFORMANCE_ORACLE_H_
#define NNSL_TESTING_CONFORMANCE_ORACLE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "nnsl/client.h"
#include "testing/conformance/case.h"

namespace nnsl::conformance {

class Oracle {
 public:
  Oracle(const client::Library& library, const ANeuralNetworksDevice* reference)
      : library_(library), reference_(reference) {}

  // Fills in the data of the case's outputs, and any of their extents that depend on the data.
  absl::Status Answer(Case& test) const;

  // For each output of an answered case, how far it moves when every operation before the last errs
  // by as much as it may on its own. The operations must be in running order, and those that read
  // a rounded value must be continuous in it. This is the worst of a few trials, not a bound; but
  // each trial has every element at its limit, where a driver has only a few.
  absl::StatusOr<std::vector<double>> MeasureErrorGrowth(const Case& test) const;

 private:
  const client::Library& library_;
  const ANeuralNetworksDevice* reference_;
};

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_ORACLE_H_
