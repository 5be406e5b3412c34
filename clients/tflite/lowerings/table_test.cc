#include "clients/tflite/lowerings/table.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"

namespace nnsl::tflite {
namespace {

constexpr std::string_view kMarker =
    "<!-- The rest is generated from clients/tflite/lowerings. -->\n";

bool IsBuiltin(std::string_view name) {
  for (const schema::Builtin builtin : schema::EnumValuesBuiltin()) {
    if (name == schema::EnumNameBuiltin(builtin)) return true;
  }
  return false;
}

std::string OperatorList() {
  std::string families = "| Family | Operators |\n|---|---|\n";
  std::string limits = "| Operator | Note |\n|---|---|\n";
  int counts[2] = {};
  for (const Family& family : Families()) {
    std::vector<std::string> names;
    for (const Lowering& lowering : family.lowerings) {
      ++counts[IsBuiltin(lowering.name) ? 0 : 1];
      names.push_back(absl::StrCat("`", lowering.name, "`"));
      if (lowering.limits.empty()) continue;
      absl::StrAppend(&limits, "| ", names.back(), " | ", lowering.limits, " |\n");
    }
    absl::StrAppend(&families, "| ", family.title, " | ", absl::StrJoin(names, ", "), " |\n");
  }
  return absl::StrCat("\nThere are ", counts[0], " built-in operators and ", counts[1],
                      " custom ones.\n\n", families, "\n", limits);
}

TEST(TableTest, HasEachNameOnceAndSpeltAsInTheSchema) {
  std::set<std::string_view> names;
  for (const Family& family : Families()) {
    for (const Lowering& lowering : family.lowerings) {
      EXPECT_TRUE(names.insert(lowering.name).second) << lowering.name;
      EXPECT_EQ(FindLowering(lowering.name), &lowering);
      const bool looks_custom = std::ranges::any_of(lowering.name, absl::ascii_islower);
      EXPECT_NE(IsBuiltin(lowering.name), looks_custom) << lowering.name;
    }
  }
}

TEST(TableTest, TheManualListsIt) {
  std::stringstream stream;
  stream << std::ifstream(NNSL_TFLITE_MANUAL).rdbuf();
  const std::string page = stream.str();
  ASSERT_NE(page.find(kMarker), std::string::npos);
  const std::string current = page.substr(0, page.find(kMarker) + kMarker.size()) + OperatorList();
  if (std::getenv("NNSL_UPDATE_DOCS") != nullptr) {
    std::ofstream(NNSL_TFLITE_MANUAL) << current;
  } else {
    EXPECT_EQ(page, current) << "run `NNSL_UPDATE_DOCS=1 ./dev test tflite` to rewrite the list";
  }
}

}  // namespace
}  // namespace nnsl::tflite
