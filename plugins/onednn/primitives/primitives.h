// All that the driver asks of oneDNN. It is a library apart from the plugin, because loading oneDNN
// takes longer than loading and running a small model, and most models need none of it.
#ifndef NNSL_PLUGINS_ONEDNN_PRIMITIVES_PRIMITIVES_H_
#define NNSL_PLUGINS_ONEDNN_PRIMITIVES_PRIMITIVES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace nnsl::cpu::onednn {

// How a primitive shares out its work, which it divides once and for all when it is made.
struct Threads {
  int count;
  // Calls task(index) for each index below `tasks`. No task throws.
  void (*share)(int tasks, const std::function<void(int)>& task);
};

struct Product {
  int64_t batches;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  bool transposes_input;
  bool transposes_weights;
  bool has_bias;
};

struct Convolution {
  using Image = std::array<int64_t, 4>;  // Batches, rows, columns and channels.
  using Pair = std::array<int64_t, 2>;   // Down, and across.

  Image input;
  Image output;
  int64_t groups;
  Pair size;
  Pair strides;
  Pair dilations;
  Pair padding_before;
  Pair padding_after;
  // The weights from one output channel to the next, and from one tap to the next.
  int64_t filter_stride;
  int64_t tap_stride;
  bool transposed;
};

// Of float32. Any number of threads may use one at once, each with scratch of its own.
class Primitive {
 public:
  struct Arguments {
    const void* input;
    const void* weights;
    const void* bias;
    void* output;
    void* scratch;
  };

  virtual ~Primitive() = default;

  virtual size_t scratch_bytes() const = 0;
  // If not 0, Run takes weights that have been through Pack.
  virtual size_t packed_bytes() const = 0;
  // Equal for two that pack the same weights alike, whichever oneDNN and processor made them.
  virtual std::vector<int64_t> PackedLayout() const = 0;

  virtual void Pack(const void* weights, void* packed, void* scratch) const = 0;
  virtual void Run(const Arguments& arguments) const = 0;
};

// Its functions, and a Primitive's, throw std::bad_alloc or another std::exception.
struct Library {
  // Of x86, the best that the processor has and ONEDNN_MAX_CPU_ISA allows.
  enum class Vectors { kSse, kAvx2, kAvx512, kAvx512WithVnni };

  Vectors (*allowed_vectors)();
  std::unique_ptr<Primitive> (*make_product)(const Product&, Threads);
  std::unique_ptr<Primitive> (*make_convolution)(const Convolution&, Threads);
};

// The first call loads the library from primitives/, beside the plugin. It throws if it cannot.
const Library& Load();

}  // namespace nnsl::cpu::onednn

// The library's one export. Null if another oneDNN in the process would capture its calls and
// cannot stand in for it.
extern "C" [[gnu::visibility("default")]] const nnsl::cpu::onednn::Library* nnsl_onednn_library();

#endif  // NNSL_PLUGINS_ONEDNN_PRIMITIVES_PRIMITIVES_H_
