#include "plugins/reference/program.h"

#include <utility>
#include <vector>

#include "hal/host/clock.h"
#include "hal/ops/operation.h"
#include "plugins/reference/frame.h"
#include "plugins/reference/kernel.h"

namespace nnsl::reference {
namespace {

struct Instruction {
  Operation operation;
  Step step;                  // Empty if every output is.
  std::vector<Operand> born;  // The temporaries of known shape that it writes.
  std::vector<Operand> dead;  // Those that nothing later reads.
};

absl::StatusOr<Instruction> Compile(Operation operation) {
  std::vector<Shape> shapes(operation.output_count());
  NNSL_RETURN_IF_ERROR(InferShapes(operation, shapes));
  Instruction instruction = {operation};
  bool has_work = false;
  for (int position = 0; position < operation.output_count(); ++position) {
    const Operand output = operation.output(position);
    const Shape& shape = shapes[position];
    has_work = has_work || !shape.is_known() || shape.count() > 0;
    if (!shape.is_known()) continue;
    if (shape != output.shape()) {
      return BadData(Describe(operation), ": output ", position, " has shape ", shape,
                     ", but is declared as ", output.shape());
    }
    if (IsTemporary(output)) instruction.born.push_back(output);
  }
  if (has_work) {
    NNSL_ASSIGN_OR_RETURN(instruction.step, FindKernel(operation.code())->prepare(operation));
  }
  return instruction;
}

// Going backwards, a temporary is first met where it is last used.
void MarkDeaths(Graph graph, std::vector<Instruction>& instructions) {
  std::vector<bool> met(graph.operand_count());
  for (size_t index = instructions.size(); index-- > 0;) {
    Instruction& instruction = instructions[index];
    const auto meet = [&](Operand temporary) {
      if (!met[temporary.index()]) instruction.dead.push_back(temporary);
      met[temporary.index()] = true;
    };
    const Operation operation = instruction.operation;
    for (int position = 0; position < operation.input_count(); ++position) {
      if (operation.input(position).lifetime() == NNSL_TEMPORARY) meet(operation.input(position));
    }
    for (int position = 0; position < operation.output_count(); ++position) {
      if (IsTemporary(operation.output(position))) meet(operation.output(position));
    }
  }
}

absl::Status Run(const Instruction& instruction, Frame& frame, NnslDeadline deadline) {
  if (HasPassed(deadline)) {
    return MakeError(ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT,
                     absl::StrCat("the deadline passed before ", Describe(instruction.operation)));
  }
  for (const Operand temporary : instruction.born) {
    NNSL_RETURN_IF_ERROR(frame.Create(temporary, temporary.shape()));
  }
  if (instruction.step) {
    const absl::Status status = instruction.step(Call(instruction.operation, frame));
    if (!status.ok()) return Annotate(status, Describe(instruction.operation));
  }
  for (const Operand temporary : instruction.dead) frame.Free(temporary);
  return absl::OkStatus();
}

class Program final : public sdk::Program {
 public:
  Program(Graph graph, std::vector<Instruction> instructions)
      : layout_(graph), instructions_(std::move(instructions)) {}

  absl::Status Execute(const NnslRequest& request, NnslReport& report) override {
    const uint64_t start = request.measure ? NowNanoseconds() : 0;
    Frame frame(layout_, request, report);
    for (const Instruction& instruction : instructions_) {
      NNSL_RETURN_IF_ERROR(Run(instruction, frame, request.deadline));
    }
    if (request.measure) report.hardware_nanoseconds = NowNanoseconds() - start;
    return absl::OkStatus();
  }

  absl::Status Profile(const NnslRequest& request, NnslReport& report,
                       const NnslProfileWriter& writer) override {
    Frame frame(layout_, request, report);
    for (const Instruction& instruction : instructions_) {
      const uint64_t start = NowNanoseconds();
      NNSL_RETURN_IF_ERROR(Run(instruction, frame, request.deadline));
      const uint64_t elapsed = NowNanoseconds() - start;
      const NnslOperation& operation = instruction.operation.raw();
      writer.step(writer.context, OperationName(operation.type).c_str(), &operation.number, 1,
                  elapsed);
    }
    return absl::OkStatus();
  }

 private:
  const FrameLayout layout_;
  const std::vector<Instruction> instructions_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<sdk::Program>> MakeProgram(Graph graph) {
  std::vector<Instruction> instructions;
  instructions.reserve(graph.operation_count());
  for (uint32_t index = 0; index < graph.operation_count(); ++index) {
    NNSL_ASSIGN_OR_RETURN(Instruction instruction, Compile(graph.operation(index)));
    instructions.push_back(std::move(instruction));
  }
  MarkDeaths(graph, instructions);
  return std::make_unique<Program>(graph, std::move(instructions));
}

}  // namespace nnsl::reference
