// From a device for each operation to a sequence of steps.
#ifndef NNSL_SL_PLAN_GROUPING_H_
#define NNSL_SL_PLAN_GROUPING_H_

#include <cstdint>
#include <vector>

#include "sl/plan/analysis.h"

namespace nnsl::sl {

// For each operation, the position of its device in some list, or kNoIndex if it has none.
using Assignment = std::vector<uint32_t>;

struct Group {
  uint32_t device;                   // As in an Assignment.
  std::vector<uint32_t> operations;  // In run order.
};

// Returns groups in an order in which they can run. Each is as large as dependencies allow: a
// device keeps its turn until all that it has left waits for another.
std::vector<Group> GroupOperations(const Analysis& analysis, const Assignment& assignment);

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_GROUPING_H_
