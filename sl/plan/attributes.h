// A client's hints for extensions, kept in the form that drivers take.
#ifndef NNSL_SL_PLAN_ATTRIBUTES_H_
#define NNSL_SL_PLAN_ATTRIBUTES_H_

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "hal/graph/status.h"
#include "sl/device/extensions.h"

namespace nnsl::sl {

class Attributes {
 public:
  Attributes() = default;
  Attributes(Attributes&&) = default;
  Attributes& operator=(Attributes&&) = default;

  absl::Status Add(const char* extension, uint16_t code, const void* data, size_t length) {
    NNSL_ASSIGN_OR_RETURN(const uint16_t prefix, PrefixOfExtension(extension));
    const char* name = NameOfExtension(prefix);
    const auto is_same = [&](const auto& one) { return one.extension == name && one.code == code; };
    if (std::ranges::any_of(list_, is_same)) {
      return BadData("attribute ", code, " of ", name, " is set already");
    }
    const auto* bytes = static_cast<const std::byte*>(data);
    list_.push_back({name, code, values_.emplace_back(bytes, bytes + length).data(), length});
    return absl::OkStatus();
  }

  std::span<const NnslAttribute> list() const { return list_; }

 private:
  std::vector<NnslAttribute> list_;
  std::vector<std::vector<std::byte>> values_;
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_PLAN_ATTRIBUTES_H_
