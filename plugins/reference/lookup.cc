// Kernels that pick slices of a table by indices or keys that arrive at run time.
#include "hal/ops/lookup.h"

#include <algorithm>
#include <vector>

#include "plugins/reference/kernel.h"

namespace nnsl::reference {
namespace {

absl::Status Gather(const GatherParams& params, const Call& call) {
  const Input table = call.input(params.table_input);
  const Input indices = call.input(params.indices_input);
  const Output output = call.output();
  const AxisView& view = params.table;
  for (int64_t i = 0, count = indices.count(); i < count; ++i) {
    const int64_t index = indices.Integer(i);
    if (index < 0 || index >= view.extent) {
      return BadData("index ", index, " is outside axis ", view.axis, " of shape ", table.shape());
    }
    for (int64_t outer = 0; outer < view.outer; ++outer) {
      output.Copy((outer * count + i) * view.inner, table,
                  (outer * view.extent + index) * view.inner, view.inner);
    }
  }
  return absl::OkStatus();
}

absl::Status LookUpKeys(const GatherParams& params, const Call& call) {
  const Input wanted = call.input(params.indices_input);
  const std::vector<double> keys = call.input(1).Read(0, params.table.extent);
  if (!std::ranges::is_sorted(keys)) return BadData("the keys are not in ascending order");
  const Output output = call.output(0);
  const Output hits = call.output(1);
  const int64_t length = params.table.inner;
  output.Clear();
  for (int64_t i = 0, count = wanted.count(); i < count; ++i) {
    const auto key = std::ranges::lower_bound(keys, wanted[i]);
    const bool hit = key != keys.end() && *key == wanted[i];
    hits.SetStored(i, hit ? 1 : 0);
    if (hit) {
      output.Copy(i * length, call.input(params.table_input), (key - keys.begin()) * length,
                  length);
    }
  }
  return absl::OkStatus();
}

constexpr Kernel kLookupKernels[] = {
    {ANEURALNETWORKS_GATHER, Decoded<DecodeGather, Gather>},
    {ANEURALNETWORKS_EMBEDDING_LOOKUP, Decoded<DecodeGather, Gather>},
    {ANEURALNETWORKS_HASHTABLE_LOOKUP, Decoded<DecodeGather, LookUpKeys>},
};

}  // namespace

std::span<const Kernel> LookupKernels() { return kLookupKernels; }

}  // namespace nnsl::reference
