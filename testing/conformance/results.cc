#include "testing/conformance/results.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace nnsl::conformance {
namespace {

constexpr int kFailuresShown = 50;

std::vector<std::string> Words(std::string_view text) {
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

// Names and messages come from files and drivers, so they may hold any bytes.
std::string Printable(std::string_view text) {
  return absl::StrReplaceAll(absl::CHexEscape(text), {{"\\'", "'"}, {"\\\"", "\""}});
}

void AppendFindings(std::span<const Result> results, bool verbose, std::string& text) {
  int failures = 0;
  for (const Result& result : results) {
    const bool failed = result.verdict == Verdict::kFailed;
    if (verbose ? result.verdict != Verdict::kPassed : failed && ++failures <= kFailuresShown) {
      absl::StrAppend(&text, failed ? "FAILED " : "unsupported ", Printable(result.name), ": ",
                      Printable(result.message), "\n");
    }
  }
  if (failures > kFailuresShown) {
    absl::StrAppend(&text, "... and ", failures - kFailuresShown, " more; --verbose lists all\n");
  }
}

void AppendTable(std::span<const Result> cases, std::string& text) {
  static constexpr std::string_view kRow = "%-30s %7s %7s %12s\n";
  absl::StrAppendFormat(&text, kRow, "operation", "passed", "failed", "unsupported");
  for (const auto& [operation, tally] : CountByOperation(cases)) {
    absl::StrAppendFormat(&text, kRow, operation, absl::StrCat(tally.passed),
                          absl::StrCat(tally.failed), absl::StrCat(tally.unsupported));
  }
  absl::StrAppend(&text, "\n");
}

std::string Summary(std::span<const Result> results, std::string_view what) {
  const Tally tally = Count(results);
  return absl::StrFormat("%d %s: %d passed (%.1f%%), %d failed, %d unsupported\n", tally.total(),
                         what, tally.passed, 100.0 * tally.passed / tally.total(), tally.failed,
                         tally.unsupported);
}

std::string XmlAttribute(std::string_view text) {
  return absl::StrReplaceAll(Printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

void AppendSuite(std::string_view name, std::span<const Result> results, std::string& xml) {
  if (results.empty()) return;
  const std::string suite = XmlAttribute(name);
  const Tally tally = Count(results);
  absl::StrAppendFormat(&xml,
                        "  <testsuite name=\"%s\" tests=\"%d\" failures=\"%d\" skipped=\"%d\">\n",
                        suite, tally.total(), tally.failed, tally.unsupported);
  for (const Result& result : results) {
    absl::StrAppendFormat(&xml, R"(    <testcase classname="%s" name="%s">)", suite,
                          XmlAttribute(result.name));
    if (result.verdict != Verdict::kPassed) {
      absl::StrAppendFormat(&xml, R"(<%s message="%s"/>)",
                            result.verdict == Verdict::kFailed ? "failure" : "skipped",
                            XmlAttribute(result.message));
    }
    xml += "</testcase>\n";
  }
  xml += "  </testsuite>\n";
}

}  // namespace

std::string_view NameOf(Verdict verdict) {
  if (verdict == Verdict::kPassed) return "passed";
  return verdict == Verdict::kFailed ? "failed" : "unsupported";
}

void Tally::Add(Verdict verdict) {
  passed += verdict == Verdict::kPassed ? 1 : 0;
  failed += verdict == Verdict::kFailed ? 1 : 0;
  unsupported += verdict == Verdict::kUnsupported ? 1 : 0;
}

Tally Count(std::span<const Result> results) {
  Tally tally;
  for (const Result& result : results) tally.Add(result.verdict);
  return tally;
}

std::map<std::string, Tally> CountByOperation(std::span<const Result> cases) {
  std::map<std::string, Tally> tallies;
  for (const Result& result : cases) {
    for (const std::string& operation : Words(result.operations)) {
      tallies[operation].Add(result.verdict);
    }
  }
  return tallies;
}

std::map<std::string, int> CountByMode(std::span<const Result> cases) {
  std::map<std::string, int> counts;
  for (const Result& result : cases) {
    for (const std::string& mode : Words(result.passed_modes)) ++counts[mode];
  }
  return counts;
}

std::string ToText(std::span<const DeviceResults> devices, bool verbose) {
  std::string text;
  for (const DeviceResults& device : devices) {
    absl::StrAppend(&text, text.empty() ? "" : "\n", device.device, " (", device.plugin_file,
                    device.isolated ? ", isolated" : "", ")\n\n");
    if (!device.cases.empty()) AppendTable(device.cases, text);
    AppendFindings(device.cases, verbose, text);
    AppendFindings(device.rules, verbose, text);
    if (const auto modes = CountByMode(device.cases); !modes.empty()) {
      absl::StrAppend(
          &text, "passed by mode: ", absl::StrJoin(modes, ", ", absl::PairFormatter(" ")), "\n");
    }
    if (!device.cases.empty()) text += Summary(device.cases, "cases");
    if (!device.rules.empty()) text += Summary(device.rules, "rules");
  }
  return text;
}

std::string ToJunit(std::span<const DeviceResults> devices) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (const DeviceResults& device : devices) {
    AppendSuite(device.device + ".rules", device.rules, xml);
    AppendSuite(device.device + ".cases", device.cases, xml);
  }
  return xml + "</testsuites>\n";
}

}  // namespace nnsl::conformance
