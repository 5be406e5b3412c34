// Keeps the table in docs/operations.md equal to what the drivers say.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <set>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hal/ops/examples/example_graph.h"
#include "hal/ops/operation.h"
#include "hal/ops/signature.h"
#include "testing/end_to_end/example_model.h"

namespace nnsl::testing {
namespace {

using OperationsTest = ApiTest;
using Types = std::set<Type>;

constexpr const char* kDrivers[] = {"reference", "onednn", "vulkan"};
constexpr std::string_view kTableStart = "| Operation |";

std::string_view ShortName(Type type) {
  static const std::map<Type, std::string_view> kNames = {{Type::kFloat32, "f32"},
                                                          {Type::kFloat16, "f16"},
                                                          {Type::kInt32, "i32"},
                                                          {Type::kInt64, "i64"},
                                                          {Type::kBool, "bool"},
                                                          {Type::kUint8, "u8"},
                                                          {Type::kInt8, "i8"},
                                                          {Type::kInt8Symmetric, "i8-symm"},
                                                          {Type::kInt8PerChannel, "i8-channel"},
                                                          {Type::kUint16, "u16"},
                                                          {Type::kInt16, "i16"}};
  return kNames.contains(type) ? kNames.at(type) : InfoOf(type).name;
}

std::string Listed(const Types& types) {
  return absl::StrJoin(types, " ", [](std::string* out, Type type) { *out += ShortName(type); });
}

// Asks with every operand unknown, and with the worked examples, whose weights are constant.
Types TypesTaken(const ANeuralNetworksDevice* device, const Definition& definition) {
  Types taken;
  for (const Signature& signature : definition.signatures()) {
    Indices variables(signature.inputs.size());
    std::iota(variables.begin(), variables.end(), 0);
    for (const MainType& main : definition.types) {
      const examples::Example declared = examples::Declare(definition, signature, main.type);
      if (Takes(device, ModelOf(declared, variables))) taken.insert(main.type);
    }
  }
  for (const examples::Example& example : examples::AllExamples()) {
    if (example.code != definition.id.code || !Takes(device, ModelOf(example, {0}))) continue;
    const examples::ExampleGraph graph(example);
    taken.insert(MainOperand(SignatureOf(definition, graph.operation()), graph.operation()).type());
  }
  return taken;
}

std::string LevelOf(const Definition& definition) {
  if (ExtensionPrefix(definition.id.code) != 0) return "ext";
  // Levels 1 to 5 are numbered as Android's releases, and later ones from a million.
  return absl::StrCat(definition.since < kLevel6 ? definition.since - kLevel1 + 1
                                                 : definition.since - kLevel6 + 6);
}

std::string Row(const Definition& definition) {
  Types all;
  for (const MainType& main : definition.types) all.insert(main.type);
  std::string row = absl::StrCat("| ", OperationName(definition.id.code), " | ",
                                 LevelOf(definition), " | ", Listed(all), " |");
  for (const char* driver : kDrivers) {
    const Types taken = TypesTaken(DeviceOf(driver), definition);
    absl::StrAppend(&row, " ", taken == all ? "all" : taken.empty() ? "-" : Listed(taken), " |");
  }
  return row + "\n";
}

std::string Table() {
  std::vector<std::string> rows;
  for (const Definition* definition : AllDefinitions()) {
    if (definition->infer != nullptr) rows.push_back(Row(*definition));
  }
  std::ranges::sort(rows);
  return absl::StrCat(kTableStart, " Level | Types | ", absl::StrJoin(kDrivers, " | "),
                      " |\n|---|---|---|---|---|---|\n", absl::StrJoin(rows, ""));
}

bool IsLavapipe(const ANeuralNetworksDevice* device) {
  const char* version = "";
  Api().ANeuralNetworksDevice_getVersion(device, &version);
  return std::string_view(version).find("llvmpipe") != std::string_view::npos;
}

TEST_F(OperationsTest, ManualListsWhatEachDriverTakes) {
  if (!std::ranges::all_of(kDrivers, HasDriver) || !IsLavapipe(DeviceOf("vulkan"))) {
    GTEST_SKIP() << "the table is of all three drivers, with Vulkan on lavapipe";
  }
  const std::string page = (std::stringstream() << std::ifstream(OPERATIONS_PAGE).rdbuf()).str();
  const std::string expected = page.substr(0, page.find(kTableStart)) + Table();
  if (std::getenv("NNSL_UPDATE_DOCS") != nullptr) {
    std::ofstream(OPERATIONS_PAGE) << expected;
  } else {
    EXPECT_EQ(page, expected) << "To update the page: NNSL_UPDATE_DOCS=1 ./dev test api-operations";
  }
}

}  // namespace
}  // namespace nnsl::testing
