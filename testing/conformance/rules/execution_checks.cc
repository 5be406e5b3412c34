// The rules on executing, which every driver can break.
#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <latch>
#include <limits>
#include <optional>
#include <thread>

#include "hal/graph/status.h"
#include "testing/conformance/rules/checks.h"
#include "testing/conformance/rules/request.h"

namespace nnsl::conformance {
namespace {

constexpr NnslDeadline kLongPast = 1;

absl::Status ExecuteAt(const Subject& subject, const Sample& sample, Placement placement) {
  return Request(subject, sample.graph, sample.variants[0], placement)
      .ExecuteAndCheck(sample.program);
}

// Executes both variants in turn.
absl::Status Alternate(const Subject& subject, const Sample& sample, const Program& program,
                       size_t first, size_t times) {
  Request request(subject, sample.graph, sample.variants[0]);
  for (size_t turn = first; turn < first + times; ++turn) {
    request.Load(sample.variants[turn % 2]);
    NNSL_RETURN_IF_ERROR(request.ExecuteAndCheck(program));
  }
  return absl::OkStatus();
}

absl::Status PrepareAndExecute(const Subject& subject, const Sample& sample) {
  Program program(nullptr, nullptr);
  NNSL_RETURN_IF_ERROR(subject.Prepare(sample, program).status());
  return Alternate(subject, sample, program, 0, 1);
}

// The descriptors and threads of the process.
ptrdiff_t CountResources() {
  using Entries = std::filesystem::directory_iterator;
  return std::distance(Entries("/proc/self/fd"), Entries()) +
         std::distance(Entries("/proc/self/task"), Entries());
}

// Which of the request's inputs holds the indices of a look-up, if any does.
std::optional<size_t> FindIndices(Graph graph) {
  static constexpr std::pair<int32_t, int> kIndexInputs[] = {
      {ANEURALNETWORKS_GATHER, 2},
      {ANEURALNETWORKS_EMBEDDING_LOOKUP, 0},
      {NNSL_EXTENSION_CODE(NNSL_EXTENSION_PREFIX, NNSL_GATHER_ND), 1},
      {NNSL_EXTENSION_CODE(NNSL_EXTENSION_PREFIX, NNSL_SCATTER_ND), 1}};
  for (const auto& [code, position] : kIndexInputs) {
    if (graph.operation(0).code() != code) continue;
    const auto found =
        std::ranges::find(graph.inputs(), graph.operation(0).input(position).index());
    if (found != graph.inputs().end()) return found - graph.inputs().begin();
  }
  return std::nullopt;
}

Reply ExecuteWithIndex(const Subject& subject, const Sample& sample, size_t input, int32_t index) {
  Request request(subject, sample.graph, sample.variants[0]);
  std::memcpy(request.bytes(input).data(), &index, sizeof index);
  return request.Execute(sample.program);
}

absl::Status IsExplained(const Reply& reply) {
  if (reply.ok()) return absl::OkStatus();
  if (reply.result < 0 || reply.result > ANEURALNETWORKS_DEAD_OBJECT) {
    return OpFailed(reply.function, " gave ", reply.result, ", which is no ResultCode");
  }
  const size_t length = strnlen(reply.message.text, sizeof reply.message.text);
  if (length > 0 && length < sizeof reply.message.text) return absl::OkStatus();
  return OpFailed(reply.function, " gave result code ", reply.result, " and ",
                  length == 0 ? "no message" : "a message without its zero byte");
}

bool MissedDeadline(const Reply& reply) {
  return reply.result == ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT ||
         reply.result == ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT;
}

}  // namespace

absl::Status CheckExecutes(Subject& subject) {
  return subject.ForEachSample([&](Sample& sample) {
    if (!subject.Prepare(sample, sample.program).ok()) return NotApplicable("prepare fails");
    return Request(subject, sample.graph, sample.variants[0]).Execute(sample.program).status();
  });
}

absl::Status CheckRepeatable(Subject& subject) {
  return subject.ForEachWorkingSample(
      [&](Sample& sample) { return Alternate(subject, sample, sample.program, 1, 3); });
}

absl::Status CheckNoStrayWrites(Subject& subject) {
  return subject.ForEachWorkingSample([&](Sample& sample) {
    Request request(subject, sample.graph, sample.variants[0]);
    NNSL_RETURN_IF_ERROR(request.Execute(sample.program).status());
    return request.CheckMargins();
  });
}

absl::Status CheckNoStrayReads(Subject& subject) {
  return subject.ForEachWorkingSample([&](Sample& sample) {
    NNSL_RETURN_IF_ERROR(ExecuteAt(subject, sample, Placement::kAtEnd));
    return ExecuteAt(subject, sample, Placement::kAtStart);
  });
}

absl::Status CheckInputsUnchanged(Subject& subject) {
  return subject.ForEachWorkingSample([&](Sample& sample) {
    // The driver has seen the constants of the first variant only.
    for (size_t i = 0; i < sample.variants[0].main.operands.size(); ++i) {
      if (sample.graph.view().operand(i).is_constant() &&
          sample.variants[0].main.operands[i].data != sample.variants[1].main.operands[i].data) {
        return OpFailed("constant operand ", i, " was changed");
      }
    }
    Request request(subject, sample.graph, sample.variants[0]);
    NNSL_RETURN_IF_ERROR(request.Execute(sample.program).status());
    return request.CheckInputs();
  });
}

absl::Status CheckAnyAlignment(Subject& subject) {
  return subject.ForEachWorkingSample(
      [&](Sample& sample) { return ExecuteAt(subject, sample, Placement::kMisaligned); });
}

absl::Status CheckConcurrency(Subject& subject) {
  constexpr size_t kThreads = 4;
  // The fewer the samples, the more often each runs.
  const size_t times = 2 + 400 / (subject.target().samples.size() + 1);
  return subject.ForEachWorkingSample([&](Sample& sample) {
    std::array<absl::Status, kThreads> statuses;
    {
      std::latch started(kThreads);
      std::array<std::jthread, kThreads> threads;
      for (size_t i = 0; i < kThreads; ++i) {
        threads[i] = std::jthread([&, i] {
          started.arrive_and_wait();
          statuses[i] = Alternate(subject, sample, sample.program, i, times);
          statuses[i].Update(PrepareAndExecute(subject, sample));
        });
      }
    }
    for (const absl::Status& status : statuses) statuses[0].Update(status);
    return statuses[0];
  });
}

absl::Status CheckNoLeaks(Subject& subject) {
  // A driver may start pools when it first needs them, so only steady growth counts.
  constexpr int kRounds = 6;
  return subject.ForEachWorkingSample(
      [&](Sample& sample) {
        const ptrdiff_t before = CountResources();
        for (int round = 0; round < kRounds; ++round) {
          NNSL_RETURN_IF_ERROR(PrepareAndExecute(subject, sample));
        }
        const ptrdiff_t gained = CountResources() - before;
        if (gained < kRounds) return absl::OkStatus();
        return OpFailed(kRounds, " programs left ", gained, " descriptors or threads");
      },
      /*limit=*/30);
}

absl::Status CheckBadIndices(Subject& subject) {
  return subject.ForEachWorkingSample([&](Sample& sample) {
    const std::optional<size_t> input = FindIndices(sample.graph.view());
    if (!input) return NotApplicable("the device takes no look-up with run-time indices");
    for (const int32_t index :
         {-1, 1 << 20, std::numeric_limits<int32_t>::max(), std::numeric_limits<int32_t>::min()}) {
      const NnslResult result = ExecuteWithIndex(subject, sample, *input, index).result;
      if (result != ANEURALNETWORKS_BAD_DATA && result != ANEURALNETWORKS_OP_FAILED) {
        return OpFailed("index ", index, " gave result code ", result);
      }
    }
    return ExecuteAt(subject, sample, Placement::kAligned);
  });
}

absl::Status CheckFailuresExplained(Subject& subject) {
  return subject.ForEachSample([&](Sample& sample) {
    NNSL_RETURN_IF_ERROR(IsExplained(subject.Prepare(sample, sample.program, kLongPast)));
    if (sample.program == nullptr) {
      const Reply prepared = subject.Prepare(sample, sample.program);
      if (!prepared.ok()) return IsExplained(prepared);
    }
    if (const std::optional<size_t> input = FindIndices(sample.graph.view())) {
      NNSL_RETURN_IF_ERROR(IsExplained(ExecuteWithIndex(subject, sample, *input, -1)));
    }
    Request request(subject, sample.graph, sample.variants[0]);
    request.raw()->deadline = kLongPast;
    return IsExplained(request.Execute(sample.program));
  });
}

absl::Status CheckDeadlines(Subject& subject) {
  return subject.ForEachWorkingSample(
      [&](Sample& sample) {
        Program hurried(nullptr, nullptr);
        if (const Reply reply = subject.Prepare(sample, hurried, kLongPast);
            !MissedDeadline(reply)) {
          NNSL_RETURN_IF_ERROR(reply.status());
        }
        Request request(subject, sample.graph, sample.variants[0]);
        request.raw()->deadline = kLongPast;
        if (const Reply reply = request.Execute(sample.program); !MissedDeadline(reply)) {
          NNSL_RETURN_IF_ERROR(reply.status());
          NNSL_RETURN_IF_ERROR(request.CheckOutputs());
        }
        return ExecuteAt(subject, sample, Placement::kAligned);
      },
      /*limit=*/30);
}

}  // namespace nnsl::conformance
