#include "testing/conformance/modes.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <latch>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "hal/graph/status.h"
#include "testing/conformance/case_execution.h"
#include "testing/conformance/memory_file.h"

namespace nnsl::conformance {
namespace {

using Runs = absl::StatusOr<std::vector<Outputs>>;

// Makes an execution on plain buffers, and has `compute` run it `times` times.
Runs ComputeWith(const Trial& trial, absl::FunctionRef<int(client::Execution&)> compute,
                 int times = 1) {
  CaseExecution run(trial.model.test().main, trial.compilation);
  if (times > 1) run.execution().SetReusable(true);
  run.SetBuffers();
  std::vector<Outputs> runs(times);
  for (Outputs& outputs : runs) {
    run.SpoilOutputs();
    NNSL_ASSIGN_OR_RETURN(outputs, run.Collect(compute(run.execution())));
  }
  return runs;
}

int ComputeNow(client::Execution& execution) { return execution.Compute(); }

Runs RunSync(const Trial& trial) { return ComputeWith(trial, ComputeNow); }

Runs RunReusable(const Trial& trial) { return ComputeWith(trial, ComputeNow, 2); }

Runs RunAsync(const Trial& trial) {
  return ComputeWith(trial, [](client::Execution& execution) { return execution.Start().Wait(); });
}

// The arguments lie behind each other in one shared memory, which a driver may import. The second
// execution repeats them, and so may get a binding.
Runs RunBurst(const Trial& trial) {
  constexpr int64_t kAlignment = 256;
  const Subgraph& main = trial.model.test().main;
  const client::Burst burst(trial.compilation);
  std::array<CaseExecution, 2> executions = {
      {{main, trial.compilation}, {main, trial.compilation}}};
  Bytes contents(kAlignment);
  std::vector<size_t> offsets;
  const auto append = [&](const Bytes& data) {
    offsets.push_back(contents.size());
    contents.insert(contents.end(), data.begin(), data.end());
    contents.resize(RoundUp(std::ssize(contents), kAlignment));
  };
  for (size_t i = 0; i < main.inputs.size(); ++i) append(main.input(i).data);
  for (size_t i = 0; i < main.outputs.size(); ++i) append(executions[0].buffer(i));
  NNSL_ASSIGN_OR_RETURN(const MemoryFile file, MemoryFile::Create(contents));
  const client::Memory memory = file.Map(trial.model.library());
  const std::span output_offsets = std::span(offsets).last(main.outputs.size());

  std::vector<Outputs> runs;
  for (CaseExecution& run : executions) {
    if (!runs.empty()) NNSL_RETURN_IF_ERROR(file.Write(contents));
    for (int i = 0; i < std::ssize(main.inputs); ++i) {
      const size_t length = main.input(i).data.size();
      length == 0 ? run.execution().SetInput(i, nullptr, 0)
                  : run.execution().SetInput(i, memory, offsets[i], length);
    }
    for (int i = 0; i < std::ssize(main.outputs); ++i)
      run.execution().SetOutput(i, memory, output_offsets[i], run.buffer(i).size());
    const int result = run.execution().Compute(burst);
    for (size_t i = 0; i < main.outputs.size(); ++i)
      NNSL_RETURN_IF_ERROR(file.Read(run.buffer(i), output_offsets[i]));
    NNSL_ASSIGN_OR_RETURN(runs.emplace_back(), run.Collect(result));
  }
  return runs;
}

// The execution waits for a fence that signals only after it has been queued.
Runs RunFenced(const Trial& trial) {
  return ComputeWith(trial, [](client::Execution& execution) {
    const client::Library& library = execution.library();
    int fence = -1;
    NnslFenceSignal* signal = nullptr;
    if (const int result = library.nnsl_create_fence(&fence, &signal)) return result;
    const client::Event dependency(library, fence);
    close(fence);
    const client::Event done = execution.StartAfter({dependency.get()});
    library.nnsl_signal_fence(signal, true);
    return done.Wait();
  });
}

using SetCaching = absl::FunctionRef<void(client::Compilation&, const uint8_t* token)>;

absl::StatusOr<Outputs> CompileTwice(const Trial& trial, SetCaching set_caching) {
  static constexpr std::array<uint8_t, ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN> kToken = {1};
  const auto compile = [&]() -> absl::StatusOr<client::Compilation> {
    client::Compilation compilation(trial.model.model(), {trial.device});
    set_caching(compilation, kToken.data());
    NNSL_RETURN_IF_ERROR(CallStatus(trial.model.library(), compilation.Finish(), "compiling"));
    return compilation;
  };
  NNSL_ASSIGN_OR_RETURN(const client::Compilation first, compile());
  NNSL_ASSIGN_OR_RETURN(const client::Compilation second, compile());
  if (first.counter(NNSL_COUNTER_CACHE_WRITES) > 0 &&
      second.counter(NNSL_COUNTER_CACHE_HITS) == 0) {
    return OpFailed("what the first compilation saved, the second could not restore");
  }
  return Compute(trial.model.test().main, second);
}

absl::StatusOr<Outputs> CacheInFolder(const Trial& trial) {
  const std::string folder = absl::StrCat(trial.scratch_folder, "/", getpid());
  std::error_code error;
  std::filesystem::create_directory(folder, error);
  if (error) return OpFailed("cannot make ", folder, ": ", error.message());
  const absl::Cleanup remove = [&] { std::filesystem::remove_all(folder, error); };
  return CompileTwice(trial, [&](client::Compilation& compilation, const uint8_t* token) {
    compilation.SetCaching(folder.c_str(), token);
  });
}

absl::StatusOr<Outputs> CacheInDescriptors(const Trial& trial) {
  const client::Library& library = trial.model.library();
  uint32_t model_count = 0;
  uint32_t data_count = 0;
  NNSL_RETURN_IF_ERROR(CallStatus(library,
                                  library.SL_ANeuralNetworksDevice_getNumberOfCacheFilesNeeded(
                                      trial.device, &model_count, &data_count),
                                  "asking for the number of cache files"));
  std::vector<MemoryFile> files;
  std::vector<int> model_files;
  std::vector<int> data_files;
  for (uint32_t i = 0; i < model_count + data_count; ++i) {
    NNSL_ASSIGN_OR_RETURN(MemoryFile file, MemoryFile::Create({}));
    (i < model_count ? model_files : data_files).push_back(file.fd());
    files.push_back(std::move(file));
  }
  return CompileTwice(trial, [&](client::Compilation& compilation, const uint8_t* token) {
    compilation.SetCaching(model_files, data_files, token);
  });
}

Runs RunCached(const Trial& trial) {
  std::vector<Outputs> runs(2);
  NNSL_ASSIGN_OR_RETURN(runs[0], CacheInFolder(trial));
  NNSL_ASSIGN_OR_RETURN(runs[1], CacheInDescriptors(trial));
  return runs;
}

// Memory for one input or output of the compilation, which holds `contents`.
absl::StatusOr<client::Memory> Allocate(const client::Compilation& compilation, bool is_input,
                                        uint32_t index, const Bytes& contents) {
  const client::Library& library = compilation.library();
  ANeuralNetworksMemoryDesc* desc = nullptr;
  int result = library.ANeuralNetworksMemoryDesc_create(&desc);
  const absl::Cleanup free = [&] { library.ANeuralNetworksMemoryDesc_free(desc); };
  const auto add_role = is_input ? library.ANeuralNetworksMemoryDesc_addInputRole
                                 : library.ANeuralNetworksMemoryDesc_addOutputRole;
  if (result == ANEURALNETWORKS_NO_ERROR) result = add_role(desc, compilation.get(), index, 1.0F);
  if (result == ANEURALNETWORKS_NO_ERROR) result = library.ANeuralNetworksMemoryDesc_finish(desc);
  NNSL_RETURN_IF_ERROR(CallStatus(library, result, "describing memory"));
  client::Memory memory(library, desc);
  NNSL_RETURN_IF_ERROR(CallStatus(library, memory.result(), "allocating memory"));
  NNSL_ASSIGN_OR_RETURN(const MemoryFile file, MemoryFile::Create(contents));
  NNSL_RETURN_IF_ERROR(CallStatus(library, file.Map(library).CopyTo(memory), "copying in"));
  return memory;
}

absl::Status CopyOut(const client::Memory& memory, Bytes& buffer) {
  const client::Library& library = memory.library();
  NNSL_ASSIGN_OR_RETURN(const MemoryFile file, MemoryFile::Create(buffer));
  NNSL_RETURN_IF_ERROR(CallStatus(library, memory.CopyTo(file.Map(library)), "copying out"));
  return file.Read(buffer);
}

Runs RunOnDeviceMemory(const Trial& trial) {
  const Subgraph& main = trial.model.test().main;
  std::vector<client::Memory> inputs;
  std::vector<client::Memory> outputs;
  CaseExecution run(main, trial.compilation);
  for (int i = 0; i < std::ssize(main.inputs); ++i) {
    if (main.input(i).data.empty()) {
      run.execution().SetInput(i, nullptr, 0);
      continue;
    }
    NNSL_ASSIGN_OR_RETURN(auto memory, Allocate(trial.compilation, true, i, main.input(i).data));
    run.execution().SetInput(i, inputs.emplace_back(std::move(memory)), 0, 0);
  }
  for (int i = 0; i < std::ssize(main.outputs); ++i) {
    NNSL_ASSIGN_OR_RETURN(auto memory, Allocate(trial.compilation, false, i, run.buffer(i)));
    run.execution().SetOutput(i, outputs.emplace_back(std::move(memory)), 0, 0);
  }
  const int result = run.execution().Compute();
  for (size_t i = 0; i < outputs.size() && result == ANEURALNETWORKS_NO_ERROR; ++i) {
    NNSL_RETURN_IF_ERROR(CopyOut(outputs[i], run.buffer(i)));
  }
  NNSL_ASSIGN_OR_RETURN(Outputs collected, run.Collect(result));
  return std::vector<Outputs>{std::move(collected)};
}

Runs RunOnThreads(const Trial& trial) {
  constexpr size_t kThreads = 10;
  const Subgraph& main = trial.model.test().main;
  const auto on_own_compilation = [&]() -> absl::StatusOr<Outputs> {
    NNSL_ASSIGN_OR_RETURN(const client::Compilation own, trial.model.Compile(trial.device));
    return Compute(main, own);
  };
  std::array<absl::StatusOr<Outputs>, 2 * kThreads> results;
  {
    std::latch started(kThreads);
    std::array<std::jthread, kThreads> threads;
    for (size_t i = 0; i < kThreads; ++i) {
      threads[i] = std::jthread([&, i] {
        started.arrive_and_wait();
        results[i] = Compute(main, trial.compilation);
        results[kThreads + i] = on_own_compilation();
      });
    }
  }
  std::vector<Outputs> runs;
  for (absl::StatusOr<Outputs>& result : results) {
    NNSL_ASSIGN_OR_RETURN(runs.emplace_back(), std::move(result));
  }
  return runs;
}

bool HasEmptyOutput(const Case& test) {
  return std::ranges::any_of(test.main.outputs, [&](uint32_t index) {
    return std::ranges::count(test.main.operands[index].dimensions, 0U) > 0;
  });
}

bool HasAnyOf(const Case& test, std::initializer_list<int32_t> codes) {
  return std::ranges::any_of(test.main.operations, [&](const CaseOperation& operation) {
    return std::ranges::count(codes, operation.code) > 0;
  });
}

bool NeedsOutputShapes(const Case& test) {
  return HasAnyOf(test, {ANEURALNETWORKS_IF, ANEURALNETWORKS_WHILE, ANEURALNETWORKS_RANK});
}

void HideOutputShapes(Case& test) { test.dynamic_outputs = true; }

bool HasNoSignedTwin(const Case& test) {
  return test.main.operations.size() != 1 || ExtensionPrefix(test.main.operations[0].code) != 0 ||
         std::ranges::count(test.main.operands, Type::kUint8, &CaseOperand::type) == 0 ||
         HasAnyOf(test, {ANEURALNETWORKS_HASHTABLE_LOOKUP, ANEURALNETWORKS_LSH_PROJECTION,
                         ANEURALNETWORKS_PAD_V2, ANEURALNETWORKS_CAST,
                         ANEURALNETWORKS_QUANTIZED_16BIT_LSTM});
}

void MakeSigned(Subgraph& subgraph) {
  for (CaseOperand& operand : subgraph.operands) {
    if (operand.type != Type::kUint8) continue;
    operand.type = Type::kInt8;
    operand.zero_point -= 128;
    for (std::byte& element : operand.data) element ^= std::byte{0x80};
  }
}

void MakeSignedTwin(Case& test) {
  MakeSigned(test.main);
  std::ranges::for_each(test.referenced, MakeSigned);
}

constexpr Mode kModes[] = {
    {"sync", RunSync},
    {"async", RunAsync},
    {"burst", RunBurst},
    {"reusable", RunReusable},
    {"fenced", RunFenced, HasEmptyOutput},
    {"cached", RunCached},
    {"device-memory", RunOnDeviceMemory, HasEmptyOutput},
    {"dynamic-output", RunSync, NeedsOutputShapes, HideOutputShapes},
    {"signed-twin", RunSync, HasNoSignedTwin, MakeSignedTwin},
    {"threads", RunOnThreads},
};

}  // namespace

bool Mode::AppliesTo(const Case& test) const {
  if (test.expect_failure) return this == &kModes[0];
  return leaves_out == nullptr || !leaves_out(test);
}

std::span<const Mode> AllModes() { return kModes; }

}  // namespace nnsl::conformance
