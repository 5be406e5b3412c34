// One of a file's operators, as its lowering sees it.
#ifndef NNSL_CLIENTS_TFLITE_OPERATOR_H_
#define NNSL_CLIENTS_TFLITE_OPERATOR_H_

#include <cstddef>
#include <cstdint>

#include "clients/tflite/file/model_file.h"
#include "clients/tflite/tensor/graph.h"
#include "clients/tflite/translator.h"

namespace nnsl::tflite {

// Asking for an operand that the operator lacks refuses the model.
class Operator {
 public:
  Operator(const schema::Operator& source, Frame& frame) : source_(source), frame_(frame) {}

  Translator& translator() const { return frame_.translator(); }
  Graph& graph() const { return translator().graph(); }

  // If the file has no such table, one in which every field has its default.
  template <typename Table>
  const Table& options() const {
    return *OrDefaults(source_.options_as<Table>());
  }
  const schema::CompositeOptions& composite_options() const {
    return *OrDefaults(source_.more_options_as_CompositeOptions());
  }
  Bytes custom_options() const { return translator().file().CustomOptions(source_); }

  size_t input_count() const { return ListOf(source_.inputs()).size(); }
  bool has_input(size_t i) const { return i < input_count() && source_.inputs()->Get(i) >= 0; }
  // As float32 if it is quantized per channel in a way that no operation takes.
  Tensor input(size_t i) const;
  Tensor input(size_t i, int64_t rank) const;
  Tensor optional_input(size_t i) const { return has_input(i) ? input(i) : Tensor(); }
  Tensors inputs() const;

  // An input as the real numbers that it stands for, which for a bias depends on its own scales.
  Tensor real(size_t i) const;
  Tensor optional_real(size_t i) const { return has_input(i) ? real(i) : Tensor(); }

  // The values of an input, which is settled as in tensor/folding.h.
  Integers integers(size_t i) const;
  int64_t integer(size_t i) const;

  // An input that may be a variable, which then has this shape, and its value for the next run.
  Tensor state(size_t i, const Shape& shape) const;
  void SetState(size_t i, Tensor value) const;

  size_t output_count() const { return ListOf(source_.outputs()).size(); }
  Format output_format(size_t i = 0) const;
  // Only a hint: it does not follow a resize of the model's inputs.
  Shape declared_output_shape(size_t i = 0) const;

  // Converts the value to the output's format. So a lowering that computes in float32 also serves
  // every kind of quantization. It does not serve int32 and int64, which float32 would round.
  void SetOutput(Tensor value, size_t i = 0) const;
  void SetOutputs(const Tensors& values) const;

 private:
  template <typename Table>
  static const Table* OrDefaults(const Table* table) {
    // A vtable with no fields, and then a table that points back to it.
    alignas(4) static constexpr uint8_t kEmpty[] = {4, 0, 4, 0, 4, 0, 0, 0};
    return table != nullptr ? table : reinterpret_cast<const Table*>(kEmpty + 4);
  }

  int32_t InputIndex(size_t i) const;
  int32_t OutputIndex(size_t i) const;

  const schema::Operator& source_;
  Frame& frame_;
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_OPERATOR_H_
