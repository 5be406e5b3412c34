// Reading what a reply holds. The driver's process may have corrupted itself, so nothing in a reply
// is believed: one that does not fit its call gives OP_FAILED, and is passed on to nobody.
#ifndef NNSL_PLUGINS_ISOLATION_PROXY_REPLIES_H_
#define NNSL_PLUGINS_ISOLATION_PROXY_REPLIES_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "hal/graph/graph.h"
#include "plugins/isolation/proxy/process.h"

namespace nnsl::isolation {

absl::Status ReadVerdicts(const wire::Reply& reply, std::span<NnslVerdict> verdicts);

absl::Status ReadShapes(const wire::Reply& reply, std::span<Shape> shapes);

// Fills the report of an execution that ended with `result`, and returns the result to pass on.
// After a success each shape is known, agrees with the graph, and fits its buffer.
absl::Status ReadReport(const absl::Status& result, const wire::Reply& reply, Graph graph,
                        const NnslRequest& request, NnslReport& report);

absl::Status ReadProfile(const wire::Reply& reply, Graph graph, const NnslProfileWriter& writer);

absl::Status ReadBlobs(const Answer& answer, uint32_t blob_count, const NnslCacheWriter& writer);

// The bytes of a buffer that a tensor of known shape fills, or all of them for a vendor's type.
size_t UsedBytes(Type type, const Shape& shape, const NnslBuffer& buffer);

}  // namespace nnsl::isolation

#endif  // NNSL_PLUGINS_ISOLATION_PROXY_REPLIES_H_
