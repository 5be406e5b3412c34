#include "plugins/onednn/kernels/interpreter.h"

#include <algorithm>
#include <numeric>
#include <type_traits>

#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

using ir::Opcode;

constexpr int64_t kBlock = 1024;
constexpr int64_t kLongestPeriod = 2048;
constexpr int64_t kVectorLanes = kVectorBytes / sizeof(float);

template <typename Lane>
constexpr Type kLaneType = std::is_same_v<Lane, float> ? Type::kFloat32 : Type::kInt32;

void Decode(const simd::Format& format, const void* from, int64_t count, int32_t* to) {
  if (format.type == Type::kInt32) {
    std::copy_n(static_cast<const int32_t*>(from), count, to);
  } else {
    const auto* flags = static_cast<const uint8_t*>(from);
    std::transform(flags, flags + count, to, [](uint8_t flag) { return flag != 0; });
  }
}

void Encode(const simd::Format& format, const int32_t* from, int64_t count, void* to) {
  if (format.type == Type::kInt32) {
    std::copy_n(from, count, static_cast<int32_t*>(to));
  } else if (format.type == Type::kInt64) {
    simd::WidenIntegers(from, count, static_cast<int64_t*>(to));
  } else {
    std::transform(from, from + count, static_cast<uint8_t*>(to), [](int32_t x) { return x != 0; });
  }
}

// Extends the first `period` lanes to `count`.
template <typename Lane>
void Repeat(Lane* lanes, int64_t period, int64_t count) {
  for (int64_t done = period; done < count; done *= 2) {
    std::copy_n(lanes, std::min(done, count - done), lanes + done);
  }
}

// If an instruction ends an idiom, it gets that idiom's arguments.
std::optional<simd::Idiom> Contract(std::span<const ir::Instruction> code, ir::Instruction& last) {
  using enum Opcode;
  const ir::Instruction& a = code[last.a];
  const ir::Instruction& b = code[last.b];
  const auto take = [&](simd::Idiom idiom, const ir::Instruction& first) {
    last.a = first.a;
    last.b = first.b;
    return idiom;
  };
  if (last.opcode == kNegate && a.opcode == kFloor && code[a.a].opcode == kNegate) {
    return take(simd::Idiom::kCeiling, code[a.a]);
  }
  if (last.opcode == kSubtract && a.opcode == kLess && b.opcode == kLess && a.a == b.b &&
      a.b == b.a) {
    return take(simd::Idiom::kOrder, a);
  }
  if (last.opcode == kMultiply && last.a == last.b && a.opcode == kSubtract) {
    return take(simd::Idiom::kSquaredDifference, a);
  }
  return std::nullopt;
}

}  // namespace

Interpreter::Interpreter(const ir::Expression& expression, std::span<const ir::Tensor> inputs,
                         const ir::Tensor& output)
    : integer_(expression.integer),
      output_(simd::Format::Of(output)),
      output_bytes_(ElementBytes(output.type)),
      block_(std::min(kBlock, RoundUp(output.shape.count(), kVectorLanes))) {
  std::vector<ir::Instruction> code = expression.code;
  std::vector<std::optional<simd::Idiom>> idioms(code.size());
  std::vector<size_t> last_use(code.size());  // 0 for one that an idiom has left unused.
  last_use.back() = code.size();
  for (size_t i = code.size(); i-- > 0;) {
    if (last_use[i] == 0) continue;
    if (!integer_) idioms[i] = Contract(expression.code, code[i]);
    const std::array arguments = {code[i].a, code[i].b, code[i].c};
    for (const int argument : std::span(arguments).first(ArgumentCount(code[i].opcode))) {
      last_use[argument] = std::max(last_use[argument], i);
    }
  }

  const Type lane_type = integer_ ? Type::kInt32 : Type::kFloat32;
  std::vector<size_t> free_blocks;
  const auto allocate = [&](int64_t lanes) {
    return std::exchange(scratch_lanes_, scratch_lanes_ + RoundUp(lanes, kVectorLanes));
  };
  const auto lasts = [](const Step& step) {
    return step.fetch == Fetch::kPeriodic || step.instruction.opcode == Opcode::kConstant;
  };
  for (size_t i = 0; i < code.size(); ++i) {
    if (last_use[i] == 0) {
      steps_.push_back({.instruction = {Opcode::kResult}});  // Running it does nothing.
      continue;
    }
    Step step = {.instruction = code[i], .idiom = idioms[i]};
    if (code[i].opcode == Opcode::kLoad) {
      const ir::Tensor& input = inputs[code[i].input];
      const int64_t count = input.shape.count();
      step.format = simd::Format::Of(input);
      step.source = BroadcastInput(input, output.shape);
      const bool holds_lanes = input.type == lane_type;
      step.fetch = holds_lanes ? Fetch::kLanes : Fetch::kDecoded;
      // A period that has to be spread first must fit a block.
      const int64_t period = step.source.period();
      if (period < block_ || (period == count && period <= kLongestPeriod && !holds_lanes)) {
        step.fetch = Fetch::kPeriodic;
        step.period = period;
      }
    }
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (last_use[earlier] == i && !lasts(steps_[earlier])) {
        free_blocks.push_back(steps_[earlier].lanes);
      }
    }
    if (lasts(step) || free_blocks.empty()) {
      step.lanes = allocate(block_ + step.period - 1);
    } else {
      step.lanes = free_blocks.back();
      free_blocks.pop_back();
    }
    steps_.push_back(step);
  }
  undecoded_ = allocate(block_);
  if (!UsesScratch()) block_ *= 256;  // Then no block has to stay in the cache.
}

// One instruction or one conversion works on the tensors themselves.
bool Interpreter::UsesScratch() const {
  const auto is_in_place = [](const Step& step) {
    return step.instruction.opcode == Opcode::kResult ||
           (step.fetch == Fetch::kLanes && step.source.is_whole());
  };
  const Step& last = steps_.back();
  const bool is_stored_directly = output_.type == (integer_ ? Type::kInt32 : Type::kFloat32) &&
                                  (ArgumentCount(last.instruction.opcode) > 0 ||
                                   (last.fetch == Fetch::kDecoded && last.source.is_whole()));
  return !std::all_of(steps_.begin(), steps_.end() - (is_stored_directly ? 1 : 0), is_in_place);
}

double Interpreter::cycles_per_element() const {
  double cycles = 1;
  for (const Step& step : steps_) {
    const Opcode opcode = step.instruction.opcode;
    cycles += opcode >= Opcode::kExp && opcode <= Opcode::kGeluTanh ? 6 : 1.5;
  }
  return cycles / ThisMachine().lanes;
}

template <typename Lane>
const Lane* Interpreter::Load(const Step& step, const void* input, Range elements, Lane* scratch,
                              Lane* lanes) const {
  auto* room =
      reinterpret_cast<std::byte*>(step.fetch == Fetch::kLanes ? lanes : scratch + undecoded_);
  const std::byte* stored = step.source.Fetch(input, elements, room);
  if (step.fetch == Fetch::kLanes) return reinterpret_cast<const Lane*>(stored);
  Decode(step.format, stored, elements.size(), lanes);
  return lanes;
}

template <typename Lane>
void Interpreter::RunAs(const void* const* inputs, void* output, Range elements,
                        Lane* scratch) const {
  const int64_t longest = std::min(block_, elements.size());
  for (const Step& step : steps_) {
    Lane* lanes = scratch + step.lanes;
    if (step.instruction.opcode == Opcode::kConstant) {
      std::fill_n(lanes, longest, static_cast<Lane>(step.instruction.p));
    } else if (step.fetch == Fetch::kPeriodic) {
      Load(step, inputs[step.instruction.input], {0, step.period}, scratch, lanes);
      Repeat(lanes, step.period, longest + step.period - 1);
    }
  }

  std::array<const Lane*, ir::kMaxInstructions> values;
  for (int64_t first = elements.begin, count = 0; first < elements.end; first += count) {
    Range block = {first, std::min(first + block_, elements.end)};
    for (const Step& step : steps_) {
      if (step.fetch == Fetch::kLanes) block = step.source.Block(block);
    }
    count = block.size();
    void* destination = static_cast<std::byte*>(output) + first * output_bytes_;
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      const ir::Instruction& instruction = step.instruction;
      const bool direct = i + 1 == steps_.size() && output_.type == kLaneType<Lane>;
      Lane* lanes = direct ? static_cast<Lane*>(destination) : scratch + step.lanes;
      if (step.fetch == Fetch::kLanes || step.fetch == Fetch::kDecoded) {
        values[i] = Load(step, inputs[instruction.input], block, scratch, lanes);
      } else if (ArgumentCount(instruction.opcode) == 0) {
        values[i] = scratch + step.lanes + (step.period > 1 ? first % step.period : 0);
      } else {
        const Lane* a = values[instruction.a];
        const Lane* b = values[instruction.b];
        if (!step.idiom) {
          simd::Apply(instruction, a, b, values[instruction.c], count, lanes);
        } else if constexpr (std::is_same_v<Lane, float>) {
          simd::Apply(*step.idiom, a, b, count, lanes);
        }
        values[i] = lanes;
      }
    }
    const Lane* result = values[steps_.size() - 1];
    if (result != destination) Encode(output_, result, count, destination);
  }
}

void Interpreter::Run(const void* const* inputs, void* output, Range elements,
                      std::byte* scratch) const {
  if (integer_) return RunAs(inputs, output, elements, reinterpret_cast<int32_t*>(scratch));
  RunAs(inputs, output, elements, reinterpret_cast<float*>(scratch));
}

ByteTable Tabulate(const ir::Expression& expression, const ir::Tensor& input,
                   const ir::Tensor& output) {
  ByteTable table;
  std::iota(table.begin(), table.end(), 0);
  std::array<float, 256> values;
  simd::Decode(simd::Format::Of(input), table.data(), table.size(), values.data());
  for (float& value : values) value = ir::Evaluate(expression, value);
  simd::Encode(simd::Format::Of(output), values.data(), values.size(), table.data());
  return table;
}

}  // namespace nnsl::cpu
