#include "clients/session/program.h"

#include <algorithm>
#include <exception>
#include <optional>

namespace nnsl::session {
namespace {

// Later stages are dropped once they take about this much. Each counts for at least the second.
constexpr int64_t kMostSequelBytes = 256 << 20;
constexpr int64_t kBytesPerStage = 256 << 10;

std::vector<tflite::Port> PortsOf(const std::vector<Endpoint>& endpoints) {
  std::vector<tflite::Port> ports;
  ports.reserve(endpoints.size());
  for (const Endpoint& endpoint : endpoints) ports.push_back(endpoint.port());
  return ports;
}

}  // namespace

Program::Program(const Context& context, int64_t subgraph, Options options)
    : context_(context),
      request_{subgraph, PortsOf(context.inputs), PortsOf(context.outputs), options.relaxed},
      options_(std::move(options)) {
  tflite::Stage first;
  tflite::Import(context_.file, request_, [&](tflite::Stage stage) {
    first = std::move(stage);
    return std::optional<std::string>();
  });
  first_ = std::make_unique<CompiledStage>(std::move(first), options_, context_.memory);
  options_.cache_folder.clear();  // A file for each answer would fill the disk.

  std::ranges::for_each(context_.inputs, &Endpoint::Allocate);
  if (first_->stage().is_last()) {
    SetOutputShapes(first_->stage());
  } else {
    std::ranges::for_each(context_.outputs, &Endpoint::LetShapeVary);
  }
}

const NnslSessionInternals& Program::Internals() {
  const NnslSessionInternals* next = &ReachLastStage().Describe(nullptr);
  for (size_t i = path_.size() - 1; i-- > 0;) next = &path_[i]->Describe(next);
  return *next;
}

// Runs the stages before the last, and binds that one.
CompiledStage& Program::ReachLastStage() {
  path_.assign(1, first_.get());
  while (!path_.back()->stage().is_last()) {
    RunEndOfPath();
    if (const auto known = sequels_.find(turn_); known != sequels_.end()) {
      path_.push_back(known->second.get());
    } else {
      ImportRestOfPath();
    }
  }
  if (path_.size() > 1) SetOutputShapes(path_.back()->stage());
  BindEndOfPath();
  return *path_.back();
}

// The import starts afresh. It gets the answers of the stages that have run, and each further stage
// is compiled and run as it comes.
void Program::ImportRestOfPath() {
  if (sequel_bytes_ > kMostSequelBytes) {
    std::erase_if(sequels_, [&](const auto& entry) {
      return std::ranges::count(path_, entry.second.get()) == 0;
    });
    sequel_bytes_ = 0;
  }
  const size_t known = path_.size();
  size_t position = 0;
  std::exception_ptr failure;  // Thrown through the importer, it would be blamed on an operator.
  tflite::Import(context_.file, request_, [&](tflite::Stage stage) -> std::optional<std::string> {
    try {
      if (position >= known) {
        auto sequel = std::make_unique<CompiledStage>(std::move(stage), options_, context_.memory);
        const tflite::Stage& added = sequel->stage();
        sequel_bytes_ += kBytesPerStage + added.footprint;
        if (position == known) sequel_bytes_ += added.graph->footprint();
        path_.push_back((sequels_[turn_] = std::move(sequel)).get());
        if (added.is_last()) return std::nullopt;
        RunEndOfPath();
      }
      std::string answer;
      path_[position++]->ReadAnswer(answer);
      return answer;
    } catch (...) {
      failure = std::current_exception();
      return std::nullopt;
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void Program::RunEndOfPath() {
  BindEndOfPath();
  path_.back()->Run();
  turn_.first = path_.back();
  path_.back()->ReadAnswer(turn_.second);
}

void Program::BindEndOfPath() {
  CompiledStage& stage = *path_.back();
  if (stage.Locate([this](const tflite::Place& place) { return Locate(place); })) return;
  std::ranges::for_each(context_.inputs, &Endpoint::Locate);  // Even one that nothing reads.
  if (stage.stage().is_last()) RequireNoOverlap(context_.inputs, context_.outputs);
  stage.Bind();
}

NnslSessionBuffer Program::Locate(const tflite::Place& place) {
  using enum tflite::Place::Kind;
  if (place.kind == kInput) return context_.inputs[place.index].Locate();
  if (place.kind == kOutput) return context_.outputs[place.index].Locate();
  if (place.kind == kBuffer) return path_[place.stage]->buffer(place.index);
  State& state = path_.back()->state(place.index);
  return {place.kind == kState ? state.current() : state.next(), state.length()};
}

void Program::SetOutputShapes(const tflite::Stage& last) {
  for (size_t i = 0; i < context_.outputs.size(); ++i) {
    Endpoint& output = context_.outputs[i];
    if (output.port().shape != last.output_shapes[i]) output.SetShape(last.output_shapes[i]);
    output.Allocate();
  }
}

}  // namespace nnsl::session
