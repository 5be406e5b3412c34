// Rows of a table, found by their keys.
#include <algorithm>
#include <cstring>
#include <span>

#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/ranking.h"

namespace nnsl::cpu {
namespace {

bool Ascends(const int32_t* keys, int64_t count) {
  int32_t descents = 0;  // No branch, so that the compiler vectorises it.
  for (int64_t i = 1; i < count; ++i) descents |= keys[i] < keys[i - 1] ? 1 : 0;
  return descents == 0;
}

// One unit.
class Hashtable final : public Kernel {
 public:
  explicit Hashtable(const KernelSource& source)
      : lookups_(source.input().shape[0]),
        keys_(source.input(1).shape[0]),
        row_bytes_(static_cast<int64_t>(source.output().bytes()) / lookups_),
        checked_(source.input(1).is_constant() && Ascends(source.input(1).as<int32_t>(), keys_)) {
    traits_ = {.name = "hashtable",
               .access = std::vector(3, Access::kWhole),
               .failure = "the keys are not in ascending order"};
    ReserveScratch(lookups_ * sizeof(int64_t));
  }

  bool Run(const Task& task) const override {
    const auto* keys = task.Input<int32_t>(1);
    if (!checked_ && !Ascends(keys, keys_)) return false;
    const auto* wanted = task.Input<int32_t>(0);
    const std::span rows(task.Scratch<int64_t>(), lookups_);
    CountLeading(keys_ - 1, [&](size_t i, int64_t at) { return keys[at] < wanted[i]; }, rows);
    for (int64_t i = 0; i < lookups_; ++i) {
      const int64_t row = rows[i];
      const bool hit = keys[row] == wanted[i];
      task.Output<uint8_t>(1)[i] = hit ? 1 : 0;
      std::byte* to = task.Output<std::byte>() + i * row_bytes_;
      if (hit) {
        std::memcpy(to, task.Input<std::byte>(2) + row * row_bytes_, row_bytes_);
      } else {
        std::memset(to, 0, row_bytes_);
      }
    }
    return true;
  }

 private:
  int64_t lookups_;
  int64_t keys_;
  int64_t row_bytes_;
  bool checked_;
};

}  // namespace

KernelPointer MakeHashtable(const KernelSource& source) {
  return std::make_unique<Hashtable>(source);
}

}  // namespace nnsl::cpu
