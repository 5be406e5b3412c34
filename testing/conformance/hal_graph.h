// A subgraph in the form that a driver receives.
#ifndef NNSL_TESTING_CONFORMANCE_HAL_GRAPH_H_
#define NNSL_TESTING_CONFORMANCE_HAL_GRAPH_H_

#include <vector>

#include "hal/graph/graph.h"
#include "testing/conformance/case.h"

namespace nnsl::conformance {

// As a host does, it makes a constant of any input that is a parameter, and an omitted operand of
// one with no data. The subgraph must outlive it, and have its operations in running order.
class HalGraph {
 public:
  HalGraph(const Subgraph& subgraph, bool relaxed);
  HalGraph(const HalGraph&) = delete;
  HalGraph& operator=(const HalGraph&) = delete;

  const NnslGraph& raw() const { return graph_; }
  Graph view() const { return Graph(graph_); }

  // Makes every extent unknown, except those of constants and of per-channel weights.
  void ForgetExtents();
  // Makes every constant parameter an input, as check may meet it.
  void ForgetParameters();

 private:
  std::vector<NnslOperand> operands_;
  std::vector<NnslOperation> operations_;
  std::vector<uint32_t> inputs_;
  NnslGraph graph_ = {};
};

// An extent of 0 becomes unknown.
Shape ShapeOf(const CaseOperand& operand);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_HAL_GRAPH_H_
