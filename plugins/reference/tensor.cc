#include "plugins/reference/tensor.h"

namespace nnsl::reference {

Input::Input(Operand operand, const void* data)
    : operand_(operand), info_(&InfoOf(operand.type())), data_(data) {
  if (type() == Type::kInt8PerChannel) {
    channel_stride_ = shape().Product(operand.channel_axis() + 1, operand.rank());
  }
}

std::vector<double> Input::Read(int64_t first, int64_t count, int64_t stride) const {
  std::vector<double> reals(count);
  for (int64_t i = 0; i < count; ++i) reals[i] = (*this)[first + i * stride];
  return reals;
}

void Output::Write(int64_t first, std::span<const double> reals, int64_t stride) const {
  for (int64_t i = 0; i < std::ssize(reals); ++i) Set(first + i * stride, reals[i]);
}

void Output::Copy(int64_t to, const Input& source, int64_t from, int64_t count) const {
  if (info().encoding != Encoding::kQuantized ||
      (operand().scale() == source.operand().scale() &&
       operand().zero_point() == source.operand().zero_point())) {
    SetBytes(to, source.Bytes(from, count));
    return;
  }
  for (int64_t i = 0; i < count; ++i) Set(to + i, source[from + i]);
}

}  // namespace nnsl::reference
