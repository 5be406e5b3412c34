// The graph of NNAPI operations that a file is lowered to.
//
// Adding to it is cheap and commits to nothing: only what an output needs reaches the NNAPI model.
// So a lowering may freely make values that end up unused, or folded into constants.
#ifndef NNSL_CLIENTS_TFLITE_TENSOR_GRAPH_H_
#define NNSL_CLIENTS_TFLITE_TENSOR_GRAPH_H_

#include <android/NeuralNetworksTypes.h>

#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "clients/tflite/tensor/type.h"
#include "nnsl/extension.h"

namespace nnsl::tflite {

class Graph;
struct Node;
struct Value;

// A handle to one of a graph's values. The default is none, which stands for an omitted operand.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(Value* value) : value_(value) {}

  explicit operator bool() const { return value_ != nullptr; }
  Value* operator->() const { return value_; }
  Value* get() const { return value_; }
  friend bool operator==(Tensor a, Tensor b) = default;

  Graph& graph() const;
  const TensorType& type() const;
  const Format& format() const { return type().format; }
  Element element() const { return format().element; }
  const Shape& shape() const { return type().shape; }
  int64_t rank() const { return shape().rank(); }
  int64_t count() const { return shape().count(); }
  // A negative axis counts back from the end. Refuses an axis that the tensor lacks.
  int64_t extent(int64_t axis) const { return shape()[shape().Axis(axis)]; }

 private:
  Value* value_ = nullptr;
};

using Tensors = std::vector<Tensor>;

// What becomes one NNAPI model: the whole program, or a body of IF or WHILE.
struct Function {
  Tensors inputs;
  Tensors outputs;
};

using Opcode = std::variant<OperationCode, NnslExtensionOperationCode>;

// An operation's input. The numbers become INT32, FLOAT32 and BOOL scalars.
using Argument = std::variant<Tensor, int64_t, float, bool, const Function*>;
using Arguments = std::vector<Argument>;

struct Node {
  Opcode code;
  Arguments inputs;
  Tensors outputs;
  size_t order = 0;     // Above that of every node whose results it reads.
  int32_t origin = -1;  // The operator that it was made for.
};

struct Value {
  Graph* graph = nullptr;
  TensorType type;
  const Node* producer = nullptr;  // Null for an input, a constant or an earlier stage's result.
  bool is_static = false;          // It depends on no input that is still unknown.
  Bytes data;                      // A constant's.
  // If it is a concatenation along `parts_axis`, all that was joined. A slice can then skip it.
  Tensors parts;
  int64_t parts_axis = 0;

  bool is_constant() const { return is_static && producer == nullptr; }
  // NNAPI has scales for each channel only for int8 around 0, and for no result of an operation.
  bool has_foreign_scales() const {
    return type.format.is_per_channel() &&
           (producer != nullptr || !type.format.channel_zero_points.empty());
  }
  // Its producer's first input if the producer has that code, and otherwise none.
  Tensor SourceIf(Opcode code) const;
};

inline Graph& Tensor::graph() const { return *value_->graph; }
inline const TensorType& Tensor::type() const { return value_->type; }

// Owns values, nodes and the bytes of computed constants. It refuses to grow past its limits.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Tensor Input(TensorType type);

  // The bytes must outlive the graph. They are copied only if they are misaligned.
  Tensor Constant(TensorType type, Bytes data);

  // Constants that hold a copy of the values.
  template <typename T>
  Tensor Literal(TensorType type, std::span<const T> values) {
    return Constant(std::move(type), Copy(std::as_bytes(values)));
  }
  Tensor Float(float value) { return Literal<float>({kFloat32, {}}, {&value, 1}); }
  Tensor Int(int64_t value) { return Ints({value}, {}); }
  Tensor Ints(const Integers& values, Shape shape);
  Tensor Ints(const Integers& values) { return Ints(values, {std::ssize(values)}); }
  // The int32 vector start, start + step, ...
  Tensor Iota(int64_t count, int64_t start = 0, int64_t step = 1);
  // Every element stands for the real number 0.
  Tensor Zeros(TensorType type);

  // Adds an operation. If all its outputs are empty there is nothing to compute, and they are
  // constants.
  Tensors AddMany(Opcode code, Arguments inputs, std::vector<TensorType> outputs);
  Tensor Add(Opcode code, Arguments inputs, TensorType output) {
    return AddMany(code, std::move(inputs), {std::move(output)}).front();
  }

  const Function* Keep(Function function) { return &functions_.emplace_back(std::move(function)); }

  // Zeroed bytes that live as long as the graph.
  std::span<std::byte> Allocate(int64_t length);
  Bytes Copy(Bytes bytes);
  // Refuses the model unless that many more bytes are within the limit.
  void RequireRoom(int64_t length) const;

  // Counts work towards the limit, which bounds the time and memory that any file can take.
  void Spend(size_t steps);

  // Has the model run as far as `wanted`, which makes them constants. `kept` are worth computing on
  // the way. The importer supplies the means.
  using Revealer = std::function<void(const Tensors& wanted, const Tensors& kept)>;
  void set_revealer(Revealer revealer) { revealer_ = std::move(revealer); }
  void Reveal(const Tensors& wanted, const Tensors& kept);
  size_t reveal_count() const { return reveal_count_; }

  // Roughly the bytes that it holds.
  int64_t footprint() const;

  int32_t origin() const { return origin_; }
  void set_origin(int32_t origin) { origin_ = origin; }
  size_t node_count() const { return nodes_.size(); }

 private:
  Tensor NewValue(TensorType type);

  std::deque<Value> values_;
  std::deque<Node> nodes_;
  std::deque<Function> functions_;
  std::vector<std::vector<std::byte>> allocations_;
  int64_t allocated_ = 0;
  size_t steps_ = 0;
  int32_t origin_ = -1;
  Revealer revealer_;
  size_t reveal_count_ = 0;
};

// The nodes that `outputs` need, each after those whose results it reads.
std::vector<const Node*> NodesFor(const Tensors& outputs);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_TENSOR_GRAPH_H_
