#include "testing/conformance/case_file.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>

#include "hal/graph/status.h"
#include "testing/conformance/case_file.pb.h"

namespace nnsl::conformance {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestFile = size_t{256} << 20;  // After decompression.

absl::StatusOr<std::string> Decompress(const fs::path& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), &gzclose);
  if (file == nullptr) return absl::ErrnoToStatus(errno, "cannot open it");
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (true) {
    const int length = gzread(file.get(), block.data(), block.size());
    int error = Z_OK;
    gzerror(file.get(), &error);  // The next read would forget that the file ended early.
    if (length < 0 || error != Z_OK) return BadData("it is truncated or damaged");
    if (length == 0) return bytes;
    bytes.append(block.data(), length);
    if (bytes.size() > kLargestFile) return BadData("it expands to more than 256 MiB");
  }
}

template <typename Repeated>
auto ToVector(const Repeated& field) {
  return std::vector(field.begin(), field.end());
}

CaseOperand Convert(const wire::Operand& operand) {
  const auto data = std::as_bytes(std::span(operand.data()));
  return {.type = Type{operand.type()},
          .dimensions = ToVector(operand.dimensions()),
          .scale = operand.scale(),
          .zero_point = operand.zero_point(),
          .lifetime = static_cast<Lifetime>(operand.lifetime()),
          .channel_scales = ToVector(operand.channel_scales()),
          .channel_axis = operand.channel_dim(),
          .ignored = operand.ignored(),
          .data = ToVector(data)};
}

absl::StatusOr<Subgraph> Convert(const wire::Subgraph& from) {
  bool in_range = true;
  const auto indices = [&](const auto& field) {
    for (const int64_t index : field) in_range &= index < from.operands_size();
    return ToVector(field);
  };
  Subgraph subgraph{.inputs = indices(from.inputs()), .outputs = indices(from.outputs())};
  for (const wire::Operand& operand : from.operands()) {
    subgraph.operands.push_back(Convert(operand));
  }
  for (const wire::Operation& operation : from.operations()) {
    subgraph.operations.push_back(
        {operation.type(), indices(operation.inputs()), indices(operation.outputs())});
  }
  if (!in_range) return BadData("an operand index is out of range");
  return subgraph;
}

absl::StatusOr<Case> Convert(const wire::Case& from) {
  Case test{.name = from.name(),
            .relaxed = from.relaxed(),
            .expect_failure = from.expect_failure(),
            .multinomial_tolerance = from.multinomial_tolerance()};
  NNSL_ASSIGN_OR_RETURN(test.main, Convert(from.main()));
  for (const wire::Subgraph& subgraph : from.referenced()) {
    NNSL_ASSIGN_OR_RETURN(test.referenced.emplace_back(), Convert(subgraph));
  }
  return test;
}

absl::Status ReadFile(const fs::path& path, std::vector<Case>& cases) {
  NNSL_ASSIGN_OR_RETURN(const std::string bytes, Decompress(path));
  wire::CaseFile file;
  if (!file.ParseFromString(bytes) || file.cases().empty()) return BadData("it is not a case file");
  for (const wire::Case& from : file.cases()) {
    absl::StatusOr<Case> test = Convert(from);
    if (!test.ok()) return Annotate(test.status(), from.name());
    cases.push_back(*std::move(test));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<fs::path>> FindFiles(const fs::path& path) {
  std::error_code error;
  if (fs::is_regular_file(path, error)) return std::vector{path};
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(path, error); !error && entry != end(entry);
       entry.increment(error)) {
    if (entry->path().native().ends_with(".pb.gz")) files.push_back(entry->path());
  }
  if (error) return BadData("cannot read ", path.native(), ": ", error.message());
  if (files.empty()) return BadData(path.native(), " holds no case files (*.pb.gz)");
  std::ranges::sort(files);
  return files;
}

}  // namespace

absl::StatusOr<std::vector<Case>> ReadCases(const std::string& path) {
  NNSL_ASSIGN_OR_RETURN(const std::vector<fs::path> files, FindFiles(path));
  std::vector<Case> cases;
  for (const fs::path& file : files) {
    NNSL_RETURN_IF_ERROR(Annotate(ReadFile(file, cases), file.native()));
  }
  return cases;
}

}  // namespace nnsl::conformance
