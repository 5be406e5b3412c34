#include "testing/conformance/rules/subject.h"

#include <algorithm>
#include <cstring>

#include "hal/graph/status.h"
#include "hal/host/host.h"
#include "hal/ops/operation.h"
#include "testing/conformance/random/random_case.h"
#include "testing/conformance/rules/request.h"

namespace nnsl::conformance {
namespace {

const NnslHost& LaterHost() {
  static const Growable<NnslHost> host = [] {
    Growable<NnslHost> later{Host()};
    later.known.size += kLaterBytes;
    ++later.known.hal_version.minor;
    return later;
  }();
  return host.known;
}

Case WithRoomForOutputs(Case test) {
  test.multinomial_tolerance = 0;
  for (const uint32_t index : test.main.outputs) {
    CaseOperand& output = test.main.operands[index];
    output.data.resize(ShapeOf(output).count() * ElementBytes(output.type));
  }
  return test;
}

}  // namespace

absl::Status NotApplicable(std::string_view reason) { return absl::UnimplementedError(reason); }

bool IsNotApplicable(const absl::Status& status) { return absl::IsUnimplemented(status); }

absl::Status Reply::status() const {
  if (ok()) return absl::OkStatus();
  const std::string_view text(message.text, strnlen(message.text, sizeof message.text));
  return OpFailed(function, " gave result code ", result, text.empty() ? "" : ": ", text);
}

Sample::Sample(const Case& test)
    : variants{WithRoomForOutputs(test), WithRoomForOutputs(test)},
      graph(variants[0].main, test.relaxed) {
  if (graph.view().inputs().empty()) return;
  // Rotating keeps the values valid, whatever they mean; by four, even if they are boxes.
  CaseOperand& input = variants[1].main.operands[graph.view().inputs()[0]];
  const int shift = (ShapeOf(input).count() > 4 ? 4 : 1) * ElementBytes(input.type);
  std::ranges::rotate(input.data, input.data.begin() + shift);
}

absl::Status Subject::Start(bool as_later_host) {
  const NnslHost& host = as_later_host ? LaterHost() : Host();
  later_bytes_ = host.size - sizeof host;
  NNSL_ASSIGN_OR_RETURN(const NnslDriver* driver, Plugin::Enter(target_.plugin_file, host));
  NNSL_ASSIGN_OR_RETURN(plugin_, Plugin::Start(driver));
  for (const Plugin::Device& device : plugin_->devices()) {
    if (device.info.name == target_.device) device_ = &device;
  }
  if (device_ == nullptr) return OpFailed("the plugin no longer lists ", target_.device);
  return absl::OkStatus();
}

bool Subject::MayBeOffered(const HalGraph& graph) const {
  for (uint32_t i = 0; i < graph.view().operation_count(); ++i) {
    const Operation operation = graph.view().operation(i);
    if (operation.code() == ANEURALNETWORKS_IF || operation.code() == ANEURALNETWORKS_WHILE ||
        RequiredFeatureLevel(operation) > info().feature_level) {
      return false;
    }
  }
  return graph.raw().extension_count == 0 ||
         std::ranges::count(std::span(info().extensions, info().extension_count),
                            std::string_view(NNSL_EXTENSION_NAME), &NnslExtension::name) > 0;
}

absl::StatusOr<std::vector<NnslVerdict>> Subject::Check(const HalGraph& graph) const {
  std::vector<NnslVerdict> verdicts(graph.raw().operation_count);
  NNSL_RETURN_IF_ERROR(
      Call("check", driver().check, device(), &graph.raw(), verdicts.data()).status());
  return verdicts;
}

Reply Subject::Prepare(const Sample& sample, Program& program, NnslDeadline deadline,
                       const NnslBlob* blobs) const {
  const Growable<NnslPrepareOptions> options{
      {.size = sizeof(NnslPrepareOptions) + later_bytes_,
       .preference = ANEURALNETWORKS_PREFER_FAST_SINGLE_ANSWER,
       .priority = ANEURALNETWORKS_PRIORITY_DEFAULT,
       .deadline = deadline}};
  const NnslGraph* graph = &sample.graph.raw();
  NnslProgram* made = nullptr;
  const Reply reply =
      blobs == nullptr ? Call("prepare", driver().prepare, device(), graph, &options.known, &made)
                       : Call("restore", driver().caching->restore, device(), graph, &options.known,
                              blobs, &made);
  if (reply.ok()) program = Program(made, driver().release);
  return reply;
}

absl::Status Subject::ForEachSample(Visitor visit, size_t limit) const {
  absl::Status outcome = NotApplicable("the device accepts none of the kit's graphs");
  const size_t stride = target_.samples.size() / limit + 1;
  for (size_t i = 0; i < target_.samples.size(); i += stride) {
    NNSL_ASSIGN_OR_RETURN(const Case test, GenerateCase(target_.seed, target_.samples[i]));
    Note(test.name);
    Sample sample(test);
    const absl::Status status = visit(sample);
    if (!status.ok() && !IsNotApplicable(status)) return Annotate(status, test.name);
    if (!outcome.ok()) outcome = status;
  }
  return outcome;
}

absl::Status Subject::ForEachWorkingSample(Visitor visit, size_t limit) const {
  return ForEachSample(
      [&](Sample& sample) {
        if (!Prepare(sample, sample.program).ok()) return NotApplicable("prepare fails");
        for (Case& variant : sample.variants) {
          Request request(*this, sample.graph, variant);
          if (!request.Execute(sample.program).ok()) return NotApplicable("execute fails");
          request.CopyOutputsTo(variant);
        }
        return visit(sample);
      },
      limit);
}

}  // namespace nnsl::conformance
