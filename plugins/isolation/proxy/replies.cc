#include "plugins/isolation/proxy/replies.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "hal/graph/status.h"
#include "plugins/isolation/encoding.h"

namespace nnsl::isolation {
namespace {

template <typename... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return OpFailed("the driver's reply is invalid: ", pieces...);
}

absl::Status CheckCount(std::string_view what, size_t count, size_t expected) {
  if (count == expected) return absl::OkStatus();
  return Invalid("it has ", count, " ", what, " instead of ", expected);
}

absl::StatusOr<Shape> ReadShape(const wire::Shape& encoded) {
  absl::StatusOr<Shape> shape = Decode(encoded);
  if (!shape.ok()) return Invalid(shape.status().message());
  return shape;
}

}  // namespace

size_t UsedBytes(Type type, const Shape& shape, const NnslBuffer& buffer) {
  return FindType(type) != nullptr ? shape.count() * ElementBytes(type) : buffer.memory.length;
}

absl::Status ReadVerdicts(const wire::Reply& reply, std::span<NnslVerdict> verdicts) {
  NNSL_RETURN_IF_ERROR(CheckCount("verdicts", reply.verdicts_size(), verdicts.size()));
  std::ranges::transform(reply.verdicts(), verdicts.begin(), [](const auto& encoded) {
    NnslVerdict verdict = {.supported = encoded.supported()};
    encoded.reason().copy(verdict.reason, sizeof verdict.reason - 1);
    return verdict;
  });
  return absl::OkStatus();
}

absl::Status ReadShapes(const wire::Reply& reply, std::span<Shape> shapes) {
  NNSL_RETURN_IF_ERROR(CheckCount("shapes", reply.shapes_size(), shapes.size()));
  for (int i = 0; i < reply.shapes_size(); ++i) {
    NNSL_ASSIGN_OR_RETURN(shapes[i], ReadShape(reply.shapes(i)));
  }
  return absl::OkStatus();
}

absl::Status ReadReport(const absl::Status& result, const wire::Reply& reply, Graph graph,
                        const NnslRequest& request, NnslReport& report) {
  if (!result.ok() && ToResultCode(result) != ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE) {
    return result;
  }
  NNSL_RETURN_IF_ERROR(CheckCount("shapes", reply.shapes_size(), graph.outputs().size()));
  for (int i = 0; i < reply.shapes_size(); ++i) {
    const Operand output = graph.operand(graph.outputs()[i]);
    NNSL_ASSIGN_OR_RETURN(const Shape shape, ReadShape(reply.shapes(i)));
    const NnslBuffer& buffer = request.outputs[i];
    if (Merge(output.shape(), shape) != shape) {
      return Invalid("output ", i, " has shape ", shape, " instead of ", output.shape());
    }
    if (result.ok() &&
        (!shape.is_known() || UsedBytes(output.type(), shape, buffer) > buffer.memory.length)) {
      return Invalid("output ", i, " has shape ", shape, ", which does not fit its buffer");
    }
    report.output_shapes[i] = shape;
  }
  if (reply.has_hardware_nanoseconds()) report.hardware_nanoseconds = reply.hardware_nanoseconds();
  return result;
}

absl::Status ReadProfile(const wire::Reply& reply, Graph graph, const NnslProfileWriter& writer) {
  std::vector<uint32_t> numbers(graph.operation_count());
  for (uint32_t i = 0; i < numbers.size(); ++i) numbers[i] = graph.operation(i).number();
  std::ranges::sort(numbers);
  for (const wire::Reply::Step& step : reply.steps()) {
    for (const uint32_t number : step.operations()) {
      if (!std::ranges::binary_search(numbers, number)) {
        return Invalid("it profiles operation ", number, ", which is not in the program");
      }
    }
    writer.step(writer.context, step.name().c_str(), step.operations().data(),
                step.operations_size(), step.nanoseconds());
  }
  for (const wire::Reply::Counter& counter : reply.counters()) {
    writer.counter(writer.context, counter.name().c_str(), counter.value());
  }
  return absl::OkStatus();
}

absl::Status ReadBlobs(const Answer& answer, uint32_t blob_count, const NnslCacheWriter& writer) {
  NNSL_RETURN_IF_ERROR(CheckCount("descriptors", answer.attachments.size(), 1));
  NNSL_ASSIGN_OR_RETURN(const Mapping parcel, Mapping::OpenParcel(answer.attachments[0].get()));
  uint64_t end = 0;
  for (const wire::Reply::BlobPiece& piece : answer.reply.blob_pieces()) {
    if (piece.blob() >= blob_count) {
      return Invalid("it saves blob ", piece.blob(), ", but the device has ", blob_count);
    }
    // Pieces that overlapped could make a small parcel into a cache entry of any size.
    if (piece.span().offset() < end) return Invalid("its blobs overlap");
    NNSL_ASSIGN_OR_RETURN(const NnslBlob bytes, Decode(piece.span(), parcel));
    end = piece.span().offset() + bytes.length;
    writer.append(writer.context, piece.blob(), bytes.data, bytes.length);
  }
  return absl::OkStatus();
}

}  // namespace nnsl::isolation
