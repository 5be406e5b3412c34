#include "plugins/onednn/kernels/epilogue.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plugins/onednn/simd/byte_tables.h"

namespace nnsl::cpu {
namespace {

using ir::Instruction;
using ir::Opcode;

// A run of clamps, and of roundings to one grid.
struct Segment {
  simd::Bounds bounds;
  std::optional<ir::Tensor> grid;  // As a uint8 tensor.
};

struct Parts {
  Segment first;
  std::optional<Segment> second;  // After the residual, if there is one.
  ir::Expression tail;            // Empty, or a function of what the last segment gives.
};

class Parser {
 public:
  explicit Parser(const std::vector<Instruction>& code) : code_(code) {}

  std::optional<Parts> Parse() {
    Parts parts = {.first = ParseSegment()};
    if (ParseResidual()) parts.second = ParseSegment();
    if (next_ < std::ssize(code_)) parts.tail.Load(0);
    for (; next_ < std::ssize(code_); ++next_) {
      Instruction instruction = code_[next_];
      if (instruction.opcode == Opcode::kLoad) return std::nullopt;
      const std::array arguments = {&instruction.a, &instruction.b, &instruction.c};
      for (int n = 0; n < ArgumentCount(instruction.opcode); ++n) {
        if (*arguments[n] < value_) return std::nullopt;
        *arguments[n] -= value_;
      }
      parts.tail.Emit(instruction);
    }
    return parts;
  }

 private:
  Segment ParseSegment() {
    Segment segment;
    const auto narrow = [&](float low, float high) {
      segment.bounds = {std::clamp(segment.bounds.low, low, high),
                        std::clamp(segment.bounds.high, low, high)};
    };
    for (; next_ < std::ssize(code_) && code_[next_].a == value_; value_ = next_++) {
      const Instruction& step = code_[next_];
      const auto zero_point = static_cast<int32_t>(-step.p);
      if (step.opcode == Opcode::kClamp) {
        narrow(step.p, step.q);
      } else if (step.opcode == Opcode::kQuantize &&
                 (!segment.grid ||
                  (segment.grid->scale == step.r && segment.grid->zero_point == zero_point))) {
        segment.grid = {.type = Type::kUint8, .scale = step.r, .zero_point = zero_point};
        narrow(step.p * step.r, step.q * step.r);
      } else {
        break;
      }
    }
    return segment;
  }

  bool ParseResidual() {
    if (next_ + 1 >= std::ssize(code_)) return false;
    const Instruction& sum = code_[next_ + 1];
    if (code_[next_].opcode != Opcode::kLoad || code_[next_].input != Epilogue::kResidual ||
        sum.opcode != Opcode::kAdd || std::minmax(sum.a, sum.b) != std::minmax(value_, next_)) {
      return false;
    }
    value_ = next_ + 1;
    next_ += 2;
    return true;
  }

  const std::vector<Instruction>& code_;
  int value_ = 0;  // The instruction that has the value so far.
  int next_ = 1;
};

// Between a byte sum and its conversion to int32, factors up to this cannot overflow.
constexpr float kLargestResidualFactor = 1 << 20;

}  // namespace

bool Epilogue::Accepts(const ir::Graph& graph, const ir::Node& node) {
  const std::optional<Parts> parts = Parser(node.expression.code).Parse();
  if (!parts) return false;
  const ir::Tensor& input = graph.input(node);
  const ir::Tensor& output = graph.output(node);
  if (parts->second) {
    const ir::Tensor& residual = graph.input(node, kResidual);
    if (residual.type != input.type || residual.shape.count() != output.shape.count() ||
        RowCount(residual.shape) != RowCount(output.shape)) {
      return false;
    }
  }
  if (input.type == Type::kFloat32) {
    return output.type == Type::kFloat32 && !parts->first.grid &&
           !(parts->second && parts->second->grid);
  }
  if (!IsQuantized(output.type) || !parts->first.grid) return false;
  if (!parts->second) return true;
  const float sum_scale = parts->second->grid.value_or(output).scale;
  const float largest = std::max(parts->first.grid->scale, graph.input(node, kResidual).scale);
  return !node.is<ir::Depthwise>() && largest < sum_scale * kLargestResidualFactor &&
         (parts->second->grid || parts->tail.code.empty());
}

Epilogue::Epilogue(const KernelSource& source)
    : element_bytes_(ElementBytes(source.output().type)) {
  const ir::Tensor& output = source.output();
  Parts parts = Parser(source.node.expression.code).Parse().value_or(Parts{});
  has_residual_ = parts.second.has_value();
  if (has_residual_) {
    const int64_t pixels = output.shape.count() / output.shape.back();
    residual_channels_ = source.input(kResidual).shape.count() / pixels;
  }
  const Segment last = parts.second.value_or(parts.first);
  if (output.type == Type::kFloat32) {
    stage_ = {.first = parts.first.bounds, .last = last.bounds};
    if (!parts.tail.code.empty()) tail_.emplace(parts.tail, std::span(&output, 1), output);
    return;
  }

  // The kernel stores unsigned bytes on this grid, and a table does the rest.
  const int32_t shift = output.type == Type::kInt8 ? 128 : 0;
  const ir::Tensor stored = last.grid.value_or(ir::Tensor{
      .type = Type::kUint8, .scale = output.scale, .zero_point = output.zero_point + shift});
  const auto zero = static_cast<float>(stored.zero_point);
  const auto to_byte = [&](float real) {
    return static_cast<uint32_t>(std::clamp(std::round(real / stored.scale) + zero, 0.F, 255.F));
  };
  stage_.lowest = to_byte(last.bounds.low) * 0x01010101;
  stage_.highest = to_byte(last.bounds.high) * 0x01010101;
  stage_.offset = zero + 0.5F;
  result_scale_ = parts.first.grid.value_or(stored).scale;
  if (has_residual_) {
    const ir::Tensor& residual = source.input(kResidual);
    stage_.first = {parts.first.bounds.low / result_scale_,
                    parts.first.bounds.high / result_scale_};
    stage_.result_factor = result_scale_ / stored.scale;
    stage_.residual_factor = residual.scale / stored.scale;
    stage_.offset -= stage_.residual_factor * static_cast<float>(residual.zero_point);
  }
  if (!parts.tail.code.empty() || !stored.SameEncoding(output)) {
    table_ = Tabulate(parts.tail, stored, output);
  }
}

void Epilogue::Describe(Traits& traits) const {
  traits.access.resize(kResidual, Access::kPacked);
  traits.takes_pitch = true;
  if (has_residual_) {
    traits.access.push_back(traits.by_rows ? Access::kSameRows : Access::kWhole);
    traits.name += " + residual";
  }
  if (has_tail()) traits.name += table_ ? " + table" : " + function";
}

void Epilogue::Finish(const simd::Destination& destination, int64_t pixels, Range channels,
                      std::byte* scratch) const {
  if (!has_tail()) return;
  const bool contiguous = channels.size() == destination.output_pitch;
  const int64_t length = contiguous ? pixels * channels.size() : channels.size();
  for (int64_t pixel = 0; pixel < (contiguous ? 1 : pixels); ++pixel) {
    void* run = static_cast<std::byte*>(destination.output) +
                (pixel * destination.output_pitch + channels.begin) * element_bytes_;
    if (tail_) {
      tail_->Run(&run, run, {0, length}, scratch);
    } else if (table_) {
      simd::LookUp(table_->data(), static_cast<uint8_t*>(run), length, static_cast<uint8_t*>(run));
    }
  }
}

}  // namespace nnsl::cpu
