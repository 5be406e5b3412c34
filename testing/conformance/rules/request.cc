#include "testing/conformance/rules/request.h"

#include <algorithm>

#include "hal/graph/status.h"
#include "testing/conformance/judge.h"

namespace nnsl::conformance {

Request::Request(const Subject& subject, const HalGraph& graph, const Case& variant,
                 Placement placement)
    : subject_(subject), graph_(graph.view()), variant_(&variant) {
  for (const std::span<const uint32_t> indices : {graph_.inputs(), graph_.outputs()}) {
    for (const uint32_t index : indices) {
      const Operand operand = graph_.operand(index);
      const std::span<std::byte> bytes =
          memory_.emplace_back(operand.bytes(), ElementBytes(operand.type()), placement).bytes();
      buffers_.push_back({.memory = {.data = bytes.data(), .length = bytes.size(), .fd = -1}});
    }
  }
  for (const uint32_t index : graph_.outputs()) {
    output_shapes_.push_back(graph_.operand(index).shape());
  }
  request_.known = {.size = sizeof(NnslRequest) + subject.later_bytes(),
                    .inputs = buffers_.data(),
                    .outputs = buffers_.data() + input_count()};
  report_.known = {.size = sizeof(NnslReport) + subject.later_bytes(),
                   .output_shapes = output_shapes_.data(),
                   .hardware_nanoseconds = NNSL_NOT_MEASURED};
  Load(variant);
}

const Bytes& Request::InputData(size_t input) const {
  return variant_->main.operands[graph_.inputs()[input]].data;
}

void Request::Load(const Case& variant) {
  variant_ = &variant;
  for (size_t i = 0; i < input_count(); ++i) std::ranges::copy(InputData(i), bytes(i).begin());
  for (size_t i = 0; i < output_shapes_.size(); ++i) {
    FillWithWrongValues(variant.main.output(i), bytes(input_count() + i));
  }
}

Reply Request::Execute(const Program& program) {
  return Call("execute", subject_.driver().execute, program.get(), raw(), report());
}

void Request::CopyOutputsTo(Case& variant) const {
  for (size_t i = 0; i < output_shapes_.size(); ++i) {
    std::ranges::copy(bytes(input_count() + i),
                      variant.main.operands[graph_.outputs()[i]].data.begin());
  }
}

absl::Status Request::CheckOutputs() const {
  Outputs outputs;
  for (size_t i = 0; i < output_shapes_.size(); ++i) {
    if (Shape(output_shapes_[i]) != graph_.operand(graph_.outputs()[i]).shape()) {
      return OpFailed("the report changes the shape of output ", i, ", which was known");
    }
    const std::span<const std::byte> data = bytes(input_count() + i);
    outputs.push_back({variant_->main.output(i).dimensions, {data.begin(), data.end()}});
  }
  return Annotate(Judge(*variant_, outputs), "unlike a first execution");
}

absl::Status Request::CheckInputs() const {
  for (size_t i = 0; i < input_count(); ++i) {
    if (!std::ranges::equal(bytes(i), InputData(i))) return OpFailed("input ", i, " was changed");
  }
  return absl::OkStatus();
}

absl::Status Request::CheckMargins() const {
  for (size_t i = 0; i < memory_.size(); ++i) {
    if (memory_[i].MarginsAreIntact()) continue;
    if (i < input_count()) return OpFailed("bytes beside input ", i, " were written");
    return OpFailed("bytes beside output ", i - input_count(), " were written");
  }
  return absl::OkStatus();
}

absl::Status Request::ExecuteAndCheck(const Program& program) {
  NNSL_RETURN_IF_ERROR(Execute(program).status());
  return CheckOutputs();
}

}  // namespace nnsl::conformance
