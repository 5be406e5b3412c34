#include "sl/run/diagnostics.h"

#include <unistd.h>

#include <atomic>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "hal/host/clock.h"
#include "sl/cache/digest.h"
#include "sl/device/feature_level.h"

namespace nnsl::sl {
namespace {

std::atomic<bool> has_callbacks = false;  // Spares most processes the lock.
DiagnosticCallbacks registered;

Mutex& CallbacksMutex() {
  static Mutex mutex;
  return mutex;
}

int32_t SessionId() {
  static const auto id = static_cast<int32_t>((NowNanoseconds() ^ getpid()) % INT32_MAX);
  return id;
}

ANeuralNetworksDiagnosticDataClass ClassOf(Type type) {
  if (type == Type::kFloat32) return ANNDIAG_DATA_CLASS_FLOAT32;
  if (type == Type::kFloat16) return ANNDIAG_DATA_CLASS_FLOAT16;
  return IsQuantized(type) ? ANNDIAG_DATA_CLASS_QUANT : ANNDIAG_DATA_CLASS_OTHER;
}

// Operands of no particular class, such as indices, do not make the others mixed.
ANeuralNetworksDiagnosticDataClass ClassOf(const Model& model, Direction direction) {
  std::set<ANeuralNetworksDiagnosticDataClass> classes;
  for (const uint32_t index : model.arguments(direction)) {
    classes.insert(ClassOf(Type{model.operands[index].type}));
  }
  if (classes.empty()) return ANNDIAG_DATA_CLASS_UNKNOWN;
  if (classes.size() > 1) classes.erase(ANNDIAG_DATA_CLASS_OTHER);
  return classes.size() == 1 ? *classes.begin() : ANNDIAG_DATA_CLASS_MIXED;
}

const std::string& HashStructure(const Model& model, std::map<const Model*, std::string>& known) {
  std::string& hash = known[&model];
  if (!hash.empty()) return hash;
  NnslGraph graph = GraphOver(model.operands);
  graph.operations = model.operations.data();
  graph.operation_count = static_cast<uint32_t>(model.operations.size());
  Digest digest;
  digest.AddStructure(graph);
  for (const auto& [operand, body] : model.bodies) digest.AddText(HashStructure(*body, known));
  hash = digest.Value();
  hash += digest.AddText(hash).Value();
  return hash;
}

}  // namespace

DiagnosticFacts::DiagnosticFacts(const Model& model, std::span<const Device* const> devices,
                                 bool caching)
    : session_id(SessionId()),
      feature_level(RuntimeFeatureLevel()),
      input_class(ClassOf(model, Direction::kInput)),
      output_class(ClassOf(model, Direction::kOutput)),
      caching(caching),
      control_flow(!model.bodies.empty()),
      dynamic_tensors(std::ranges::any_of(model.operands, [](const NnslOperand& operand) {
        return operand.lifetime != NNSL_OMITTED && !Shape(operand.shape).is_known();
      })) {
  std::map<const Model*, std::string> hashes;
  std::ranges::copy(HashStructure(model, hashes), structure_hash.begin());
  std::set<std::string> ids;
  for (const Device* device : devices) {
    ids.insert(absl::StrCat(device->name(), "=", device->info().version));
  }
  device_ids = absl::StrJoin(ids, ",");
}

void RegisterCallbacks(const DiagnosticCallbacks& callbacks) {
  const std::lock_guard lock(CallbacksMutex());
  registered = callbacks;
  has_callbacks = callbacks.compilation != nullptr || callbacks.execution != nullptr;
}

DiagnosticCallbacks RegisteredCallbacks() {
  if (!has_callbacks) return {};
  const std::lock_guard lock(CallbacksMutex());
  return registered;
}

}  // namespace nnsl::sl
