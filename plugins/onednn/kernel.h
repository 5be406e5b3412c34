// The work of one node, compiled for its shapes and cut into units that run in any order.
#ifndef NNSL_PLUGINS_ONEDNN_KERNEL_H_
#define NNSL_PLUGINS_ONEDNN_KERNEL_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "hal/sdk/compiler/constant_pool.h"
#include "hal/sdk/compiler/editor.h"
#include "hal/sdk/compiler/ir.h"

namespace nnsl::cpu {

// The widest vector of any target. Buffers are aligned to it, and each tensor in the arena and each
// scratch area has this many bytes behind it that no other thread writes meanwhile.
inline constexpr size_t kVectorBytes = 64;

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  // The part'th of `parts` nearly equal pieces.
  Range Piece(int64_t part, int64_t parts) const {
    if (parts == 1) return *this;
    return {begin + size() * part / parts, begin + size() * (part + 1) / parts};
  }
};

// A tensor streams from one kernel to the next in rows: those of its images, for one of rank 4.
inline int64_t RowCount(const Shape& shape) {
  return shape.Product(0, std::min(shape.rank - 1, 2));
}

// Where a kernel finds one of its node's tensors.
struct Location {
  static constexpr uint32_t kThread = std::numeric_limits<uint32_t>::max();
  static constexpr int64_t kNoRing = std::numeric_limits<int64_t>::max();

  uint32_t buffer = 0;  // An index into Task::buffers, or kThread for the thread's own memory.
  uintptr_t offset = 0;
  size_t row_bytes = 0;
  size_t pitch = 0;        // The elements from one run along the last axis to the next.
  int64_t ring = kNoRing;  // Only this many rows exist at once, and row r is in place r % ring.
};

// One call of a kernel.
struct Task {
  Range units;
  int slice = 0;  // Which of `slices` shares of each unit to compute.
  int slices = 1;
  int64_t first_row = 0;  // Of the output.
  const Location* inputs = nullptr;
  const Location* outputs = nullptr;
  const uintptr_t* buffers = nullptr;
  const std::byte* constants = nullptr;  // The ConstantPool's block.
  std::byte* thread_memory = nullptr;    // Begins with the kernel's scratch area.

  // Element 0 of a tensor. If it is in a ring, only the rows that these units cover are there.
  template <typename Element>
  const Element* Input(int index) const {
    return PointerTo<const Element>(Origin(inputs[index], first_row));
  }
  template <typename Element>
  Element* Output(int index = 0) const {
    return PointerTo<Element>(Origin(outputs[index], first_row));
  }
  // One row of an input with Access::kWindow.
  template <typename Element>
  const Element* InputRow(int index, int64_t row) const {
    return PointerTo<const Element>(Origin(inputs[index], row) + row * inputs[index].row_bytes);
  }
  template <typename Element>
  const Element* Constant(size_t offset) const {
    return reinterpret_cast<const Element*>(constants + offset);
  }
  template <typename Element>
  Element* Scratch(size_t offset = 0) const {
    return reinterpret_cast<Element*>(thread_memory + offset);
  }

 private:
  // Element 0 of a tensor in a ring may lie outside any buffer, so addresses are integers until
  // here.
  template <typename Element>
  static Element* PointerTo(uintptr_t address) {
    return reinterpret_cast<Element*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  uintptr_t Origin(const Location& at, int64_t row) const {
    const uintptr_t base = at.buffer == Location::kThread
                               ? reinterpret_cast<uintptr_t>(thread_memory)
                               : buffers[at.buffer];
    return base + at.offset - (row < at.ring ? 0 : (row - row % at.ring) * at.row_bytes);
  }
};

// How a kernel reads an input.
enum class Access {
  kPacked,    // Not at all while running: the ConstantPool has what it needs.
  kWhole,     // Anywhere.
  kSameRows,  // For each row of the output, the row with that number.
  kWindow,    // The rows that Kernel::InputRows names, through Task::InputRow.
};

// What the scheduler needs to know of a kernel.
struct Traits {
  std::string name;
  int64_t units = 1;
  int64_t unit_multiple = 1;  // Ranges are best begun at multiples of this.
  // Whether the units cover the output's rows in order, equally many to a row.
  bool by_rows = false;
  int64_t slices = 1;          // Above 1 if threads should share each unit, up to this many ways.
  std::vector<Access> access;  // For each input of the node.
  double cycles = 0;           // A rough cost of all units.
  size_t constant_bytes = 0;   // What every call reads of the ConstantPool.
  bool takes_pitch = false;    // It honours the output's Location::pitch.
  // How another library has laid out its constants, which a cached plan must agree on.
  std::vector<int64_t> foreign_layout;
  const char* failure = "an index is out of range";  // What it means if Run returns false.
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  const Traits& traits() const { return traits_; }
  size_t scratch_bytes() const { return scratch_bytes_; }

  // The rows of input 0 that some rows of the output need. Neither end decreases as `rows` moves
  // on.
  virtual Range InputRows(Range rows) const { return rows; }

  // False if an input holds a value that it must not. It may throw if it has one unit.
  virtual bool Run(const Task& task) const = 0;

 protected:
  // Sets aside part of the scratch area, and returns its offset.
  size_t ReserveScratch(size_t bytes) {
    const size_t offset = scratch_bytes_;
    scratch_bytes_ += RoundUp(static_cast<int64_t>(bytes), kVectorBytes) + kVectorBytes;
    return offset;
  }

  // For a kernel whose units are equal consecutive parts of both input 0 and the output.
  void SplitEvenly(const ir::Graph& graph, const ir::Node& node, int64_t units) {
    const int64_t rows = RowCount(graph.output(node).shape);
    traits_.units = units;
    traits_.by_rows = units % rows == 0;
    const bool same_rows = traits_.by_rows && RowCount(graph.input(node).shape) == rows;
    traits_.access.assign(1, same_rows ? Access::kSameRows : Access::kWhole);
  }

  Traits traits_;

 private:
  size_t scratch_bytes_ = 0;
};

// What a kernel is made from. The graph stays as it is until the pool has been filled.
struct KernelSource {
  const ir::Graph& graph;
  const ir::Usage& usage;
  const ir::Node& node;
  ir::ConstantPool& pool;

  const ir::Tensor& input(int position = 0) const { return graph.input(node, position); }
  const ir::Tensor& output() const { return graph.output(node); }
};

using KernelPointer = std::unique_ptr<const Kernel>;

}  // namespace nnsl::cpu

#endif  // NNSL_PLUGINS_ONEDNN_KERNEL_H_
