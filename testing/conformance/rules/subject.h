// The device that a rule is checked on, called through the HAL with no Support Library between.
#ifndef NNSL_TESTING_CONFORMANCE_RULES_SUBJECT_H_
#define NNSL_TESTING_CONFORMANCE_RULES_SUBJECT_H_

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "hal/host/plugin.h"
#include "testing/conformance/case.h"
#include "testing/conformance/hal_graph.h"
#include "testing/conformance/rules/rules.h"

namespace nnsl::conformance {

// The verdict of a rule that the device gives no occasion to break.
absl::Status NotApplicable(std::string_view reason);
bool IsNotApplicable(const absl::Status& status);

// What a HAL function returned.
struct Reply {
  std::string_view function;
  NnslResult result = ANEURALNETWORKS_NO_ERROR;
  NnslMessage message = {};

  bool ok() const { return result == ANEURALNETWORKS_NO_ERROR; }
  // A failure as an error that names the function.
  absl::Status status() const;
};

// Calls a HAL function whose last parameter is its message.
template <typename Function, typename... Arguments>
Reply Call(std::string_view name, Function function, Arguments... arguments) {
  Reply reply{name};
  reply.result = function(arguments..., &reply.message);
  return reply;
}

// A struct that begins with `size`, with room for the fields of a later minor version.
inline constexpr size_t kLaterBytes = 64;
template <typename Struct>
struct Growable {
  Struct known;
  std::array<std::byte, kLaterBytes> later = {};
};

using Program = std::unique_ptr<NnslProgram, void (*)(NnslProgram*)>;

// A random case that the device accepts, and two sets of inputs for it.
struct Sample {
  explicit Sample(const Case& test);

  // The outputs have the right sizes. Once the sample has been run, they have the device's values.
  std::array<Case, 2> variants;
  HalGraph graph;
  Program program{nullptr, nullptr};
};

class Subject {
 public:
  Subject(const RuleTarget& target, std::function<void(std::string_view)> note)
      : target_(target), note_(std::move(note)) {}

  const RuleTarget& target() const { return target_; }

  // Says what is about to be tried, in case the process does not survive it.
  void Note(std::string_view step) const { note_(step); }

  // Enters the plugin and lists its devices, as a host of this or a later minor version. All that
  // follows needs it.
  absl::Status Start(bool as_later_host = false);

  const NnslDriver& driver() const { return plugin_->driver(); }
  NnslDevice* device() const { return device_->handle; }
  const NnslDeviceInfo& info() const { return device_->info; }
  size_t later_bytes() const { return later_bytes_; }  // To add to the size of each struct.

  // Whether a host would ask the device about the graph, given its feature level and extensions.
  bool MayBeOffered(const HalGraph& graph) const;

  absl::StatusOr<std::vector<NnslVerdict>> Check(const HalGraph& graph) const;

  // Calls prepare, or restore if there are blobs.
  Reply Prepare(const Sample& sample, Program& program, NnslDeadline deadline = 0,
                const NnslBlob* blobs = nullptr) const;

  // Visits the samples until one gives an error, which it annotates with the sample's name. A
  // sample that is NotApplicable is passed over, and if all are, so is the result.
  using Visitor = absl::FunctionRef<absl::Status(Sample&)>;
  absl::Status ForEachSample(Visitor visit, size_t limit = SIZE_MAX) const;

  // The same for samples that have been prepared and run. Other rules answer for any that fail to.
  absl::Status ForEachWorkingSample(Visitor visit, size_t limit = SIZE_MAX) const;

 private:
  const RuleTarget& target_;
  std::function<void(std::string_view)> note_;
  std::unique_ptr<Plugin> plugin_;
  const Plugin::Device* device_ = nullptr;
  size_t later_bytes_ = 0;
};

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_RULES_SUBJECT_H_
