// Where every operand's bytes are during one execution.
#ifndef NNSL_PLUGINS_REFERENCE_FRAME_H_
#define NNSL_PLUGINS_REFERENCE_FRAME_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "hal/graph/graph.h"

namespace nnsl::reference {

// The part that all executions of a graph share.
struct FrameLayout {
  explicit FrameLayout(Graph graph);

  // For each operand, its number among the graph's inputs, outputs or temporaries.
  std::vector<uint32_t> numbers;
  uint32_t temporary_count = 0;
};

// Each temporary is an allocation of its own, which lives from its writer to its last reader. A
// graph without temporaries allocates nothing.
class Frame {
 public:
  Frame(const FrameLayout& layout, const NnslRequest& request, NnslReport& report)
      : numbers_(layout.numbers),
        request_(request),
        report_(report),
        temporaries_(layout.temporary_count) {}

  void* Address(Operand operand) const;

  // Makes room for an operation's output, and reports the shape if it was not known before. Fails
  // with OUTPUT_INSUFFICIENT_SIZE if the request's buffer is too short.
  absl::Status Create(Operand output, const Shape& shape);
  void Free(Operand temporary) { temporaries_[numbers_[temporary.index()]].reset(); }

 private:
  std::span<const uint32_t> numbers_;
  const NnslRequest& request_;
  NnslReport& report_;
  std::vector<std::unique_ptr<std::byte[]>> temporaries_;
};

// An output that the client omitted must still be written somewhere, so it counts as one too.
inline bool IsTemporary(Operand operand) {
  return operand.lifetime() == NNSL_TEMPORARY || operand.is_omitted();
}

}  // namespace nnsl::reference

#endif  // NNSL_PLUGINS_REFERENCE_FRAME_H_
