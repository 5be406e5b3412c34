#include <map>
#include <span>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/table.h"
#include "clients/cli/tensor.h"

namespace nnsl::cli {
namespace {

// Adds a row to the table, and returns the same as JSON.
Json DescribeTensor(const std::string& label, const Tensor& tensor, Table& table) {
  const std::span declared(tensor.dynamic_shape, tensor.rank);
  std::string name = FormatName(tensor);
  if (*tensor.alias != '\0') {
    absl::StrAppend(&name, " (", absl::Utf8SafeCHexEscape(tensor.alias), ")");
  }
  table.push_back({label, name, std::string(ElementTypeName(tensor.type)), FormatShape(declared),
                   tensor.scale == 0
                       ? ""
                       : absl::StrCat("scale ", tensor.scale, ", zero point ", tensor.zero_point)});
  Json::Object json = ToJson(tensor);
  json.emplace_back("dynamic_shape", Json::Array(declared.begin(), declared.end()));
  json.emplace_back("alias", tensor.alias);
  return json;
}

Report CountOperators(const Session& session) {
  struct Tally {
    size_t count = 0;
    bool supported = true;
  };
  std::map<std::string, Tally> tallies;
  for (size_t index = 0; index < session.operator_count(); ++index) {
    const NnslOperatorInfo& info = session.operator_info(index);
    Tally& tally = tallies[info.name];
    ++tally.count;
    tally.supported &= info.supported;
  }
  Table table = {{"OPERATOR", "COUNT"}};
  Json::Array operators;
  for (const auto& [name, tally] : tallies) {
    table.push_back({absl::Utf8SafeCHexEscape(name), absl::StrCat(tally.count),
                     tally.supported ? "" : "unsupported"});
    operators.emplace_back(
        Json::Object{{"name", name}, {"count", tally.count}, {"supported", tally.supported}});
  }
  return {FormatTable(table), operators};
}

class InspectCommand final : public Command {
 public:
  Syntax Describe() override {
    return {"inspect",
            "Show a model's inputs, outputs and operators",
            {{"MODEL", "A .tflite file", &path_},
             {"--signature NAME", "Show this entry point of the model", &signature_}}};
  }

  absl::StatusOr<Report> Run() override {
    Session session(path_);
    if (!signature_.empty()) session.SelectSignature(signature_);
    Table table;
    Json::Array inputs;
    for (size_t index = 0; index < session.input_count(); ++index) {
      inputs.push_back(DescribeTensor(absl::StrCat("input ", index), session.input(index), table));
    }
    Json::Array outputs;
    for (size_t index = 0; index < session.output_count(); ++index) {
      outputs.push_back(
          DescribeTensor(absl::StrCat("output ", index), session.output(index), table));
    }
    const std::vector<std::string> signatures = session.signatures();
    for (const std::string& name : signatures) {
      table.push_back({"signature", absl::Utf8SafeCHexEscape(name)});
    }
    const Report operators = CountOperators(session);
    return Report{absl::StrCat(FormatTable(table), "\n", operators.text),
                  Json::Object{{"inputs", inputs},
                               {"outputs", outputs},
                               {"signatures", Json::Array(signatures.begin(), signatures.end())},
                               {"operators", operators.json}}};
  }

 private:
  std::string path_;
  std::string signature_;
};

}  // namespace

std::unique_ptr<Command> MakeInspectCommand() { return std::make_unique<InspectCommand>(); }

}  // namespace nnsl::cli
