#include "testing/conformance/judge.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "hal/graph/status.h"

namespace nnsl::conformance {
namespace {

std::string List(std::span<const uint32_t> numbers) {
  return absl::StrCat("[", absl::StrJoin(numbers, ", "), "]");
}

std::vector<uint32_t> Coordinates(size_t index, std::vector<uint32_t> dimensions) {
  for (uint32_t& axis : std::views::reverse(dimensions)) {
    const uint32_t extent = std::max(axis, 1U);
    axis = index % extent;
    index /= extent;
  }
  return dimensions;
}

bool IsClose(double got, double want, Tolerance tolerance) {
  if (std::isnan(want)) return std::isnan(got);
  if (std::isinf(want)) return got == want;
  return std::abs(got - want) <= tolerance.At(want);
}

absl::Status CompareValues(const CaseOperand& expected, const Bytes& data, Tolerance tolerance) {
  if (data == expected.data) return absl::OkStatus();
  const std::vector<double> got = Decode(expected.type, data);
  const std::vector<double> want = Decode(expected.type, expected.data);
  size_t first = 0;
  size_t wrong = 0;
  double worst = 0;
  for (size_t i = 0; i < want.size(); ++i) {
    if (IsClose(got[i], want[i], tolerance)) continue;
    if (wrong++ == 0) first = i;
    worst = std::max(worst, std::abs(got[i] - want[i]));
  }
  if (wrong == 0) return absl::OkStatus();
  return OpFailed(absl::StrFormat(
      "element %s of %s: got %.9g, want %.9g +/- %.3g (%d of %d wrong, by up to %.3g)",
      List(Coordinates(first, expected.dimensions)), List(expected.dimensions), got[first],
      want[first], tolerance.At(want[first]), wrong, want.size(), worst));
}

absl::Status Compare(const CaseOperand& expected, const Output& output, Tolerance tolerance) {
  if (output.dimensions != expected.dimensions || output.data.size() != expected.data.size()) {
    return OpFailed("got shape ", List(output.dimensions), ", want ", List(expected.dimensions));
  }
  return CompareValues(expected, output.data, tolerance);
}

// Whether `samples` are plausible draws from softmax(logits).
absl::Status CompareDistribution(std::span<const double> logits, std::span<const double> samples,
                                 double tolerance) {
  std::vector<double> shares(logits.size());
  for (const double sample : samples) {
    if (sample < 0 || sample >= static_cast<double>(logits.size())) {
      return OpFailed("sample ", sample, " is not one of the ", logits.size(), " classes");
    }
    shares[static_cast<size_t>(sample)] += 1 / static_cast<double>(samples.size());
  }
  const double peak = std::ranges::max(logits);
  double total = 0;
  for (const double logit : logits) total += std::exp(logit - peak);
  for (size_t i = 0; i < logits.size(); ++i) {
    const double want = std::exp(logits[i] - peak) / total;
    if (std::abs(shares[i] - want) > tolerance) {
      return OpFailed("class ", i, " has a share of ", shares[i], ", want ", want, " +/- ",
                      tolerance);
    }
  }
  return absl::OkStatus();
}

absl::Status JudgeSamples(const Case& test, const Output& output) {
  const std::vector<double> logits = Decode(test.main.input(0).type, test.main.input(0).data);
  const std::vector<double> samples = Decode(Type::kInt32, output.data);
  const size_t batches = test.main.output(0).dimensions.at(0);
  const auto row = [&](std::span<const double> rows, size_t batch) {
    return rows.subspan(rows.size() / batches * batch, rows.size() / batches);
  };
  for (size_t batch = 0; batch < batches; ++batch) {
    NNSL_RETURN_IF_ERROR(
        CompareDistribution(row(logits, batch), row(samples, batch), test.multinomial_tolerance));
  }
  return absl::OkStatus();
}

}  // namespace

Tolerance ToleranceOf(const Case& test, Type type) {
  if (InfoOf(type).encoding == Encoding::kBool) return {};
  if (InfoOf(type).encoding == Encoding::kInteger && test.exact_integers) return {};
  if (!IsFloat(type)) return {.absolute = 1};
  const bool half_precision =
      test.relaxed || ElementBytes(type) == 2 ||
      std::ranges::count(test.main.operands, Type::kFloat16, &CaseOperand::type) > 0;
  if (half_precision) return {.absolute = 5 * 0x1p-10, .relative = 5 * 0x1p-10};
  return {.absolute = 1e-5, .relative = 5 * 0x1p-23};
}

void FillWithWrongValues(const CaseOperand& expected, std::span<std::byte> buffer) {
  std::ranges::transform(expected.data, buffer.begin(),
                         [](std::byte right) { return right ^ std::byte{0x55}; });
}

absl::Status Judge(const Case& test, const Outputs& outputs, std::span<const double> slack) {
  if (test.multinomial_tolerance > 0) return Annotate(JudgeSamples(test, outputs[0]), "output 0");
  for (size_t i = 0; i < outputs.size(); ++i) {
    const CaseOperand& expected = test.main.output(i);
    if (expected.ignored) continue;
    Tolerance tolerance = ToleranceOf(test, expected.type);
    if (!slack.empty()) tolerance.absolute += slack[i];
    if (const absl::Status status = Compare(expected, outputs[i], tolerance); !status.ok()) {
      return Annotate(status, absl::StrCat("output ", i, " (", expected.type, ")"));
    }
  }
  return absl::OkStatus();
}

}  // namespace nnsl::conformance
