#include "testing/conformance/case_file.h"

#include <gmock/gmock.h>
#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "testing/conformance/case_file.pb.h"
#include "testing/conformance/kit.h"

namespace nnsl::conformance {
namespace {

// It holds one case: RELU of [-1, 2].
class CaseFileTest : public testing::Test {
 protected:
  CaseFileTest() {
    case_.set_name("relu");
    for (const std::vector<double>& values : {std::vector{-1.0, 2.0}, std::vector{0.0, 2.0}}) {
      const Bytes data = Encode(Type::kFloat32, values);
      wire::Operand& operand = *main_.add_operands();
      operand.set_type(ANEURALNETWORKS_TENSOR_FLOAT32);
      operand.add_dimensions(2);
      operand.set_lifetime(values[0] < 0 ? wire::Operand::INPUT : wire::Operand::OUTPUT);
      operand.set_data(data.data(), data.size());
    }
    wire::Operation& relu = *main_.add_operations();
    relu.set_type(ANEURALNETWORKS_RELU);
    relu.add_inputs(0);
    relu.add_outputs(1);
    main_.add_inputs(0);
    main_.add_outputs(1);
  }
  ~CaseFileTest() override { std::filesystem::remove(path_); }

  void Write(const std::string& bytes) const {
    gzFile file = gzopen(path_.c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
  }

  Result Run() const {
    Write(file_.SerializeAsString());
    const Options options = {.drivers = "reference", .cases_path = path_, .modes = "cases"};
    return RunKit(linkedNnApiSupportLibrary(), options).value().at(0).cases.at(0);
  }

  std::string Refusal() const { return std::string(ReadCases(path_).status().message()); }

  const std::string path_ = absl::StrCat(testing::TempDir(), "nnsl-", getpid(), ".pb.gz");
  wire::CaseFile file_;
  wire::Case& case_ = *file_.add_cases();
  wire::Subgraph& main_ = *case_.mutable_main();
};

TEST_F(CaseFileTest, TheFilesAnswerDecides) {
  EXPECT_EQ(Run().verdict, Verdict::kPassed);
  main_.mutable_operands(1)->set_data(main_.operands(0).data());
  EXPECT_THAT(Run().message, testing::HasSubstr("element [0] of [2]: got 0, want -1"));
}

TEST_F(CaseFileTest, ACaseThatExpectsFailurePassesOnlyIfACallFails) {
  case_.set_expect_failure(true);
  EXPECT_EQ(Run().verdict, Verdict::kFailed);
  main_.mutable_operations(0)->add_inputs(0);
  EXPECT_EQ(Run().verdict, Verdict::kPassed);
}

TEST_F(CaseFileTest, ABadFileIsRefusedByName) {
  Write("text");
  EXPECT_EQ(Refusal(), path_ + ": it is not a case file");
  Write(file_.SerializeAsString());
  std::filesystem::resize_file(path_, std::filesystem::file_size(path_) / 2);
  EXPECT_EQ(Refusal(), path_ + ": it is truncated or damaged");
  main_.add_outputs(2);
  Write(file_.SerializeAsString());
  EXPECT_EQ(Refusal(), path_ + ": relu: an operand index is out of range");
}

}  // namespace
}  // namespace nnsl::conformance
