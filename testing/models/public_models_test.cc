// Whole networks against TensorFlow Lite's recorded outputs.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/cli/files.h"
#include "clients/cli/npy.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nnsl/client.h"
#include "testing/models/model_check.h"

namespace nnsl::tflite {
namespace {

namespace fs = std::filesystem;

struct Recording {
  fs::path model;  // Empty for the stand-in that reports missing data.
  fs::path folder;
};

void PrintTo(const Recording& recording, std::ostream* out) { *out << recording.model; }

fs::path PublicModels() {
  const char* data = std::getenv("NNSL_TEST_DATA");
  return fs::path(data == nullptr ? "" : data) / "models";
}

std::vector<Recording> Recordings() {
  std::vector<Recording> recordings;
  std::error_code missing;
  for (const fs::path& folder : fs::directory_iterator(PublicModels() / "expected", missing)) {
    recordings.push_back({PublicModels() / (folder.filename() += ".tflite"), folder});
  }
  std::ranges::sort(recordings, {}, &Recording::model);
  if (recordings.empty()) recordings.emplace_back();
  return recordings;
}

void ReadInto(const NnslTensorInfo& tensor, const fs::path& path) {
  const std::string file = cli::ReadFile(path).value();
  const cli::NpyArray array = cli::ParseNpy(file).value();
  ASSERT_THAT(array.shape, testing::ElementsAreArray(ShapeOf(tensor))) << path;
  ASSERT_EQ(array.data.size(), tensor.length) << path;
  ASSERT_TRUE(cli::CopyToTensor(array, tensor).ok()) << path;
}

void ExpectClose(const Values& got, const Values& want, double largest, double mean) {
  ASSERT_EQ(got.size(), want.size());
  double worst = 0;
  double total = 0;  // A NaN shows here.
  for (size_t i = 0; i < got.size(); ++i) {
    worst = std::max(worst, std::abs(got[i] - want[i]));
    total += std::abs(got[i] - want[i]);
  }
  EXPECT_LE(worst, largest);
  EXPECT_LE(total / got.size(), mean);
}

// Each operation that is placed on another device, with the reason that `device` gave.
std::vector<std::string> OperationsElsewhere(Session& session, const std::string& device) {
  const NnApiSupportLibrary& library = linkedNnApiSupportLibrary();
  const ANeuralNetworksCompilation* compilation = session.Internals().compilation;
  uint64_t fallbacks = 1;
  nnsl_get_counter(compilation, NNSL_COUNTER_FALLBACKS, &fallbacks);
  EXPECT_EQ(fallbacks, 0);

  const NnslPlacement* placements = nullptr;
  uint32_t count = 0;
  nnsl_get_placements(compilation, &placements, &count);
  EXPECT_GT(count, 0);
  std::vector<std::string> elsewhere;
  for (const NnslPlacement& placement : std::span(placements, count)) {
    if (placement.device == nullptr) continue;  // IF and WHILE, whose bodies are listed too.
    if (client::DeviceName(library, placement.device) == device) continue;
    elsewhere.emplace_back(placement.name);
    for (const NnslRefusal& refusal : std::span(placement.refusals, placement.refusal_count)) {
      absl::StrAppend(&elsewhere.back(), ": ", refusal.reason);
    }
  }
  return elsewhere;
}

class RecordedModelTest : public testing::TestWithParam<std::tuple<Recording, Driver>> {};

TEST_P(RecordedModelTest, AgreesWithTensorFlowLite) {
  const auto& [recording, driver] = GetParam();
  if (recording.model.empty()) GTEST_SKIP() << "there are no models in " << PublicModels();
  Session session(recording.model);
  session.SetDrivers(driver.name);
  session.Prepare();
  for (size_t i = 0; i < session.input_count(); ++i) {
    ReadInto(session.input(i), recording.folder / absl::StrCat("in", i, ".npy"));
  }
  session.Run();
  EXPECT_THAT(OperationsElsewhere(session, driver.device), testing::IsEmpty());

  std::ifstream tolerances(recording.folder / "tolerance.tsv");
  std::string row;
  std::getline(tolerances, row);  // The headings.
  for (size_t i = 0; i < session.output_count(); ++i) {
    SCOPED_TRACE(absl::StrCat("output ", i));
    ASSERT_TRUE(std::getline(tolerances, row));
    const std::vector<std::string> fields = absl::StrSplit(row, '\t');
    const Values got = ValuesOf(session.output(i));
    ReadInto(session.output(i), recording.folder / absl::StrCat("out", i, ".npy"));
    ExpectClose(got, ValuesOf(session.output(i)), std::stod(fields.at(1)), std::stod(fields.at(2)));
  }
}

std::string NameOf(const testing::TestParamInfo<RecordedModelTest::ParamType>& info) {
  const auto& [recording, driver] = info.param;
  std::string name = absl::StrCat(recording.model.stem().string(), "_on_", driver.name);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Models, RecordedModelTest,
                         testing::Combine(testing::ValuesIn(Recordings()),
                                          testing::ValuesIn(kDrivers)),
                         NameOf);

// MoveNet has no recording, because rounding decides its arg-max. Here the drivers must agree on
// the heat map that feeds it, and the whole model must give key points within the picture.
// `./dev compare public` checks that heat map against TensorFlow Lite's.
class MoveNetTest : public testing::Test {
 protected:
  void SetUp() override {
    const fs::path path = PublicModels() / "movenet_single_pose_lightning_ptq.tflite";
    if (!fs::exists(path)) GTEST_SKIP() << "there is no " << path;
    const std::string bytes = cli::ReadFile(path).value();
    file_.assign(bytes.begin(), bytes.end());
  }

  void EndAtFirstArgMax() {
    const schema::Subgraph& graph = *schema::GetModel(file_.data())->subgraphs()->Get(0);
    BuiltModel model(file_);
    size_t index = 0;
    while (std::string(model.session().operator_info(index).name) != "ARG_MAX") ++index;
    const_cast<flatbuffers::Vector<int32_t>*>(graph.outputs())
        ->Mutate(0, graph.operators()->Get(index)->inputs()->Get(0));
  }

  // The input is a bright disc on a dark slope.
  Values Run(const Driver& driver) {
    BuiltModel model(file_);
    model.session().SetDrivers(driver.name);
    const std::span<const int32_t> shape = ShapeOf(model.session().input(0));
    TensorSpec picture{schema::TensorType::UINT8, {shape.begin(), shape.end()}};
    for (int y = 0; y < shape[1]; ++y) {
      for (int x = 0; x < shape[2]; ++x) {
        const bool in_disc = std::hypot(x - shape[2] / 2, y - shape[1] / 3) < shape[1] / 5.0;
        picture.values.insert(picture.values.end(), shape[3], in_disc ? 220 : (x + y) / 4);
      }
    }
    Values result = model.Run({picture}).at(0);
    EXPECT_THAT(OperationsElsewhere(model.session(), driver.device), testing::IsEmpty());
    return result;
  }

  std::vector<uint8_t> file_;
};

TEST_F(MoveNetTest, GivesKeyPointsWithinThePicture) {
  for (const Driver& driver : kDrivers) {
    const Values points = Run(driver);
    EXPECT_THAT(points, testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1.05))));
    EXPECT_GT(std::ranges::max(points) - std::ranges::min(points), 0.1);
  }
}

TEST_F(MoveNetTest, DriversAgreeBeforeTheArgMax) {
  EndAtFirstArgMax();
  const Values want = Run(kDrivers[0]);
  EXPECT_GT(std::ranges::max(want), std::ranges::min(want));
  for (const Driver& driver : std::span(kDrivers).subspan(1)) ExpectClose(Run(driver), want, 5, 1);
}

}  // namespace
}  // namespace nnsl::tflite
