#include "hal/sdk/build_id.h"

#include <link.h>

#include <algorithm>
#include <span>

#include "absl/strings/escaping.h"

// The linker defines this at the ELF header of each object, which is where the object begins.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[];

namespace nnsl::sdk {

std::string BuildId() {
  const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(__ehdr_start);
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(__ehdr_start + header.e_phoff);
  for (const auto& segment : std::span(segments, header.e_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto aligned = [&](size_t bytes) {
      return (bytes + segment.p_align - 1) & -segment.p_align;
    };
    for (size_t offset = 0; offset < segment.p_memsz;) {
      const char* start = __ehdr_start + segment.p_vaddr + offset;
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(start);
      const size_t content = aligned(sizeof note + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID) {
        return absl::BytesToHexString({start + content, std::min<size_t>(note.n_descsz, 8)});
      }
      offset += content + aligned(note.n_descsz);
    }
  }
  return "";
}

}  // namespace nnsl::sdk
