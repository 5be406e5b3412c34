// The HAL's structs as messages, and back. Each Decoded class owns all that its struct points to.
#ifndef NNSL_PLUGINS_ISOLATION_ENCODING_H_
#define NNSL_PLUGINS_ISOLATION_ENCODING_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "hal/graph/shape.h"
#include "nnsl/hal.h"
#include "plugins/isolation/protocol.pb.h"
#include "plugins/isolation/shared_memory.h"

namespace nnsl::isolation {

template <typename Element>
using Repeated = google::protobuf::RepeatedPtrField<Element>;

// Puts the bytes in the parcel, and says where.
void Encode(const void* data, size_t length, ParcelWriter& parcel, wire::Span& encoded);
absl::StatusOr<NnslBlob> Decode(const wire::Span& encoded, const Mapping& parcel);

// Any shape can be encoded, but one that breaks the HAL's limits cannot be decoded.
void Encode(const NnslShape& shape, wire::Shape& encoded);
absl::StatusOr<Shape> Decode(const wire::Shape& encoded);

void Encode(std::span<const NnslAttribute> attributes, Repeated<wire::Attribute>& encoded);
// The result points into `encoded`.
std::vector<NnslAttribute> Decode(const Repeated<wire::Attribute>& encoded);

void Encode(const NnslGraph& graph, ParcelWriter& parcel, wire::Graph& encoded);

class DecodedGraph {
 public:
  DecodedGraph() = default;
  DecodedGraph(const DecodedGraph&) = delete;
  DecodedGraph& operator=(const DecodedGraph&) = delete;

  // Call it once. Indices are not checked: a graph only travels from the side that validated it.
  absl::Status Decode(wire::Graph encoded, int parcel);

  const NnslGraph& get() const { return graph_; }
  const Mapping& parcel() const { return parcel_; }

 private:
  wire::Graph encoded_;
  Mapping parcel_;
  std::vector<NnslOperand> operands_;
  std::vector<NnslOperation> operations_;
  std::vector<NnslExtensionPrefix> extensions_;
  NnslGraph graph_ = {};
};

void Encode(const NnslDeviceInfo& info, wire::Device& encoded);

// Every pointer and count in the result is sound. The Support Library judges the values, as it does
// any driver's.
class DecodedDevice {
 public:
  explicit DecodedDevice(wire::Device encoded);
  DecodedDevice(const DecodedDevice&) = delete;
  DecodedDevice& operator=(const DecodedDevice&) = delete;

  const NnslDeviceInfo& get() const { return info_; }

 private:
  wire::Device encoded_;
  std::vector<NnslTypePerformance> type_performance_;
  std::vector<std::vector<NnslExtensionType>> operand_types_;
  std::vector<NnslExtension> extensions_;
  NnslDeviceInfo info_;
};

}  // namespace nnsl::isolation

#endif  // NNSL_PLUGINS_ISOLATION_ENCODING_H_
