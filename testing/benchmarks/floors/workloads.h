// NNAPI's operations that no .tflite operator reaches, or not in every form, at the sizes that
// real networks give them.
#ifndef NNSL_TESTING_BENCHMARKS_FLOORS_WORKLOADS_H_
#define NNSL_TESTING_BENCHMARKS_FLOORS_WORKLOADS_H_

#include <functional>
#include <string>
#include <vector>

#include "testing/conformance/random/case_builder.h"

namespace nnsl::conformance {

// What any implementation has to do.
struct Work {
  double products = 0;  // Multiply-adds of the case's type, as in a matrix product.
  double lanes = 0;     // Other operations that vectors can do, on 32 bits each.
  double scalars = 0;   // Those that they cannot, such as the comparisons of a sort.
  // The bytes of inputs and constants that need not be read.
  double unread = 0;
};

struct Workload {
  std::string name;
  Type type;
  std::function<Work(CaseBuilder& b)> build;
};

std::vector<Workload> Workloads();

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_BENCHMARKS_FLOORS_WORKLOADS_H_
