// Each of the compiler's passes and special kernels, on random shapes: that it is really used, as
// the profile shows, and that the result is the reference's.
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "testing/conformance/case_execution.h"
#include "testing/conformance/case_model.h"
#include "testing/conformance/devices.h"
#include "testing/conformance/judge.h"
#include "testing/conformance/oracle.h"
#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"
#include "testing/onednn/recipe.h"
#include "testing/sanitizers/thinning.h"

namespace nnsl::conformance {
namespace {

struct Profile {
  std::vector<std::string> steps;
  uint64_t streamed_tensors = 0;
  uint64_t packed_bytes = 0;
};

Profile ProfileOf(const Case& test, const client::Compilation& compilation) {
  Profile profile;
  const NnslProfiler profiler = {
      &profile,
      [](void* context, const NnslProfileStep* step) {
        static_cast<Profile*>(context)->steps.emplace_back(step->name);
      },
      [](void* context, const ANeuralNetworksDevice*, const char* name, uint64_t value) {
        if (std::string_view(name) == "streamed tensors")
          static_cast<Profile*>(context)->streamed_tensors = value;
        if (std::string_view(name) == "packed bytes")
          static_cast<Profile*>(context)->packed_bytes = value;
      }};
  CaseExecution run(test.main, compilation);
  run.SetBuffers();
  EXPECT_EQ(compilation.library().nnsl_profile_execution(run.execution().get(), &profiler), 0);
  return profile;
}

class FusionTest : public ::testing::TestWithParam<Recipe> {
 protected:
  void SetUp() override {
    library_ = loadNnApiSupportLibrary(std::getenv("NNSL_LIBRARY"));
    ASSERT_NE(library_, nullptr);
    device_ = OpenDevice(*library_, "onednn", "nnsl-onednn").value();
    reference_ = OpenDevice(*library_, kReferenceDriver, kReferenceDevice).value();
  }

  void Check(Case test) const {
    const Oracle oracle(*library_, reference_);
    ASSERT_EQ(oracle.Answer(test), absl::OkStatus());
    const auto model = CaseModel::Build(*library_, test).value();
    const client::Compilation compilation = model->Compile(device_).value();
    const Outputs outputs = Compute(test.main, compilation).value();
    if (!Judge(test, outputs).ok()) {
      EXPECT_EQ(Judge(test, outputs, oracle.MeasureErrorGrowth(test).value()), absl::OkStatus());
    }
    EXPECT_TRUE(Compute(test.main, compilation).value()[0].data == outputs[0].data)
        << "a second run differs";

    const Profile profile = ProfileOf(test, compilation);
    const bool bytes = IsQuantized(test.main.input(0).type);
    std::string steps = absl::StrJoin(profile.steps, "; ");
    // Which products stack depends on the width of a vector.
    if (!absl::StrContains(GetParam().steps, "stacks"))
      absl::StrReplaceAll({{" of stacks", ""}}, &steps);
    EXPECT_THAT(steps, ::testing::MatchesRegex(
                           bytes ? absl::StrCat("((table|copy); )*", GetParam().steps, "(; table)?")
                                 : absl::StrCat("(copy; )?", GetParam().steps)));
    if (GetParam().streams) {
      EXPECT_GT(profile.streamed_tensors, 0);
    }
  }

  uint32_t thread_count() const { return library_->nnsl_thread_count(); }

  uint64_t PackedBytes(Case test) const {
    EXPECT_EQ(Oracle(*library_, reference_).Answer(test), absl::OkStatus());
    const auto model = CaseModel::Build(*library_, test).value();
    return ProfileOf(test, model->Compile(device_).value()).packed_bytes;
  }

  // Runs a case whose first input then gets another element.
  template <typename Element>
  absl::Status RunChanged(Case test, size_t position, Element element) const {
    EXPECT_EQ(Oracle(*library_, reference_).Answer(test), absl::OkStatus());
    Bytes& input = test.main.operands[test.main.inputs[0]].data;
    std::memcpy(&input[position * sizeof element], &element, sizeof element);
    const auto model = CaseModel::Build(*library_, test).value();
    return Compute(test.main, model->Compile(device_).value()).status();
  }

 private:
  std::unique_ptr<const client::Library> library_;
  const ANeuralNetworksDevice* device_ = nullptr;
  const ANeuralNetworksDevice* reference_ = nullptr;
};

// Whether this run is sure to have no dot product of four bytes.
bool HasOnlyPairs() {
#if defined(__x86_64__)
  const char* cap = std::getenv("ONEDNN_MAX_CPU_ISA");
  return cap != nullptr && std::string_view(cap) == "AVX2" && __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

TEST_P(FusionTest, IsUsedAndMatchesTheReference) {
  if (GetParam().needs_pairs && !HasOnlyPairs()) {
    GTEST_SKIP() << "it is for a machine with no dot product of four";
  }
  if (GetParam().needs_threads && thread_count() == 1) GTEST_SKIP() << "it is for several threads";
  for (const Type type : GetParam().types) {
    for (int round = 0; round < GetParam().rounds; round += Thinning()) {
      SCOPED_TRACE(absl::StrCat(type, ", round ", round));
      Dice dice(round * 100 + static_cast<int>(type));
      CaseBuilder builder(dice, {.type = type, .per_channel = type == Type::kInt8});
      GetParam().build(builder);
      Check(std::move(builder).Finish().value());
    }
  }
}

using PackingTest = FusionTest;

TEST_F(PackingTest, KeepsOneCopyOfAFilterThatLayersShare) {
  const auto layers = [](int count) {
    Dice dice(1);
    CaseBuilder b(dice, {.type = Type::kFloat32});
    Dense(b, b.Input({4, 50}), 40);
    Ids inputs = b.test().main.operations.back().inputs;
    for (int layer = 1; layer < count; ++layer) {
      inputs[0] = b.Input({4, 50});
      b.Apply(ANEURALNETWORKS_FULLY_CONNECTED, inputs);
    }
    return std::move(b).Finish().value();
  };
  EXPECT_GT(PackedBytes(layers(1)), size_t{50} * 40 * sizeof(float));
  EXPECT_EQ(PackedBytes(layers(3)), PackedBytes(layers(1)));
}

using OverflowTest = FusionTest;

TEST_F(OverflowTest, IsFoundInAnyLane) {
  constexpr int kLength = 37;
  const auto binary = [](NnslFunction function, double other) {
    Dice dice(1);
    CaseBuilder b(dice, {.type = Type::kInt32});
    b.Apply(ExtensionCode(NNSL_BINARY),
            {b.Tensor({Type::kInt32}, {kLength}, std::vector(kLength, 1.0)),
             b.Tensor({Type::kInt32}, {1}, {other}), b.Int(function)});
    return std::move(b).Finish().value();
  };
  Dice dice(1);
  CaseBuilder b(dice, {.type = Type::kInt32});
  b.Apply(ExtensionCode(NNSL_CAST),
          {b.Tensor({Type::kInt64}, {kLength}, std::vector(kLength, 1.0))}, {Type::kInt32});
  const Case narrowing = std::move(b).Finish().value();
  for (const size_t at : {0, 13, 31, kLength - 1}) {
    for (const absl::Status& status :
         {RunChanged(binary(NNSL_FUNCTION_ADD, 2), at, INT32_MAX - 1),
          RunChanged(binary(NNSL_FUNCTION_SUBTRACT, 2), at, INT32_MIN + 1),
          RunChanged(binary(NNSL_FUNCTION_SUBTRACT, -1), at, INT32_MAX),
          RunChanged(binary(NNSL_FUNCTION_MULTIPLY, 2), at, 1 << 30),
          RunChanged(narrowing, at, int64_t{INT32_MAX} + 1),
          RunChanged(narrowing, at, int64_t{INT32_MIN} - 1)}) {
      EXPECT_THAT(status.message(), ::testing::HasSubstr("does not fit")) << "at " << at;
    }
    EXPECT_EQ(RunChanged(narrowing, at, int64_t{INT32_MIN}), absl::OkStatus());
  }
}

auto Each(std::span<const Recipe> recipes) {
  return ::testing::ValuesIn(recipes.begin(), recipes.end());
}

std::string NameOf(const ::testing::TestParamInfo<Recipe>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Fusions, FusionTest, Each(FusionRecipes()), NameOf);
INSTANTIATE_TEST_SUITE_P(Elementwise, FusionTest, Each(ElementwiseCorners()), NameOf);
INSTANTIATE_TEST_SUITE_P(Movements, FusionTest, Each(MovementCorners()), NameOf);
INSTANTIATE_TEST_SUITE_P(Products, FusionTest, Each(ProductCorners()), NameOf);
INSTANTIATE_TEST_SUITE_P(Reductions, FusionTest, Each(ReductionCorners()), NameOf);
INSTANTIATE_TEST_SUITE_P(Operations, FusionTest, Each(OperationCorners()), NameOf);

}  // namespace
}  // namespace nnsl::conformance
