#include "plugins/reference/frame.h"

#include "hal/sdk/output_shape.h"

namespace nnsl::reference {

FrameLayout::FrameLayout(Graph graph) : numbers(graph.operand_count()) {
  for (const std::span list : {graph.inputs(), graph.outputs()}) {
    for (uint32_t number = 0; number < list.size(); ++number) numbers[list[number]] = number;
  }
  for (uint32_t index = 0; index < graph.operation_count(); ++index) {
    const Operation operation = graph.operation(index);
    for (int position = 0; position < operation.output_count(); ++position) {
      const Operand output = operation.output(position);
      if (IsTemporary(output)) numbers[output.index()] = temporary_count++;
    }
  }
}

void* Frame::Address(Operand operand) const {
  const uint32_t number = numbers_[operand.index()];
  switch (operand.lifetime()) {
    case NNSL_INPUT:
      return request_.inputs[number].memory.data;
    case NNSL_OUTPUT:
      return request_.outputs[number].memory.data;
    case NNSL_CONSTANT:
      return operand.raw().value.data;
    default:
      return temporaries_[number].get();
  }
}

absl::Status Frame::Create(Operand output, const Shape& shape) {
  const uint32_t number = numbers_[output.index()];
  if (!IsTemporary(output)) return sdk::ReportShape(output, number, shape, request_, report_);
  temporaries_[number] =
      std::make_unique_for_overwrite<std::byte[]>(shape.count() * ElementBytes(output.type()));
  return absl::OkStatus();
}

}  // namespace nnsl::reference
