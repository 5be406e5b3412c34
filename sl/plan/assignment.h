// Choosing a device for each operation. An operation that no device takes gets none.
#ifndef NNSL_SL_PLAN_ASSIGNMENT_H_
#define NNSL_SL_PLAN_ASSIGNMENT_H_

#include <span>

#include "sl/plan/grouping.h"
#include "sl/plan/support.h"

namespace nnsl::sl {

// The first device that takes it.
Assignment AssignInOrder(const Analysis& analysis, std::span<const Support> devices);

// Starts from the CPU alone, and moves work to another device only where the whole is then expected
// to take less time, launches and transfers included. With `save_energy`, a move must save energy
// instead, and still may not take longer than the CPU alone.
Assignment AssignByCost(const Analysis& analysis, std::span<const Support> devices,
                        bool save_energy);

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_ASSIGNMENT_H_
