// Fourier transforms, complex numbers and audio front ends.
#include <cmath>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "flatbuffers/flexbuffers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "testing/models/model_check.h"

namespace nnsl::tflite {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

TEST(SignalsTest, ComputesASpectrum) {
  ModelBuilder b;
  const int spectrum = b.Apply("RFFT2D", {b.Input(F32({1, 4})), b.Tensor(I32({2}, {1, 4}))},
                               {schema::TensorType::COMPLEX64});
  b.EndSubgraph({b.Apply("REAL", {spectrum}), b.Apply("IMAG", {spectrum})});
  const std::vector<Values> parts = BuiltModel(b.Finish()).Run({F32({1, 4}, {1, 2, 3, 4})});
  EXPECT_THAT(parts[0], Pointwise(DoubleNear(1e-5), Values{10, -2, -2}));
  EXPECT_THAT(parts[1], Pointwise(DoubleNear(1e-5), Values{0, 2, 0}));
}

TEST(SignalsTest, ComputesWithComplexNumbers) {
  ModelBuilder b;
  const TensorSpec complex{schema::TensorType::COMPLEX64};
  const int z = b.Apply("RFFT2D", {b.Input(F32({1, 4})), b.Tensor(I32({2}, {1, 4}))}, complex);
  const int three = b.Apply("CAST", {b.Tensor(F32({}, {3}))}, complex);
  const int product = b.Apply("MUL", {z, b.Apply("MUL", {z, three}, complex)}, complex);
  b.EndSubgraph({b.Apply("CAST", {product}), b.Apply("IMAG", {product})});
  const std::vector<Values> parts = BuiltModel(b.Finish()).Run({F32({1, 4}, {1, 2, 3, 5})});
  // The spectrum is 11, -2 + 3i and -3.
  EXPECT_THAT(parts[0], Pointwise(DoubleNear(1e-4), Values{363, -15, 27}));
  EXPECT_THAT(parts[1], Pointwise(DoubleNear(1e-4), Values{0, -36, 0}));
}

// As one matrix product, its weights alone would take 4 GiB.
TEST(SignalsTest, ComputesALongSpectrum) {
  constexpr int kLength = 1 << 15;
  constexpr int kBin = 12345;
  TensorSpec wave = F32({1, kLength});
  for (int i = 0; i < kLength; ++i) {
    wave.values.push_back(std::sin(2 * std::numbers::pi * kBin * i / kLength) / kLength);
  }
  ModelBuilder b;
  const int spectrum = b.Apply("RFFT2D", {b.Input(wave), b.Tensor(I32({2}, {1, kLength}))},
                               {schema::TensorType::COMPLEX64});
  b.EndSubgraph({b.Apply("IMAG", {spectrum})});
  Values want(kLength / 2 + 1);
  want[kBin] = -0.5;
  EXPECT_THAT(BuiltModel(b.Finish()).Run({wave})[0], Pointwise(DoubleNear(1e-5), want));
}

std::vector<uint8_t> SpectrumModel(int height, int width) {
  ModelBuilder b;
  b.EndSubgraph(
      {b.Apply("RFFT2D", {b.Input(F32({1, 1})), b.Tensor(I32({2}, {1. * height, 1. * width}))},
               {schema::TensorType::COMPLEX64})});
  return b.Finish();
}

TEST(SignalsTest, RefusesLengthsThatNeedTooLargeATable) {
  EXPECT_THAT(BuiltModel(SpectrumModel(719, 1)).Run({F32({1, 1}, {1})})[0],
              testing::SizeIs(719 * sizeof(float[2])));  // Complex numbers come as bytes.
  EXPECT_THAT(BuiltModel(SpectrumModel(727, 1)).Failure(), HasSubstr("table of factors"));
  EXPECT_THAT(BuiltModel(SpectrumModel(1, 380929)).Failure(), HasSubstr("table of factors"));
  EXPECT_THAT(BuiltModel(SpectrumModel(1, 1 << 21)).Failure(), HasSubstr("table of factors"));
}

std::vector<uint8_t> FrontEndModel(const char* name, const std::vector<TensorSpec>& inputs,
                                   const std::map<std::string, int>& values) {
  flexbuffers::Builder options;
  options.Add(values);
  options.Finish();
  ModelBuilder b;
  ModelBuilder::Indices indices;
  for (const TensorSpec& input : inputs) indices.push_back(b.Input(input));
  const int result = b.Tensor(F32());
  b.Operator(name, indices, {result}, {}, options.GetBuffer());
  b.EndSubgraph({result});
  return b.Finish();
}

// The window is 0, 0.5, 1, 0.5, so the frames are 0, 1, 3, 2 and 0, 2, 0, 0.
TEST(SignalsTest, ComputesASpectrogram) {
  const TensorSpec wave = F32({7, 1}, {9, 2, 3, 4, 0, 0, 9});
  BuiltModel model(FrontEndModel("AudioSpectrogram", {wave},
                                 {{"window_size", 4}, {"stride", 2}, {"magnitude_squared", 1}}));
  EXPECT_THAT(model.Run({wave})[0], Pointwise(DoubleNear(1e-4), Values{36, 10, 0, 4, 4, 4}));
  EXPECT_THAT(model.Run({F32({3, 1}, {1, 2, 3})})[0], testing::IsEmpty());
}

// In mels, 700 Hz is half way from 0 to 2,100 Hz. That is the peak of the only band.
TEST(SignalsTest, ComputesACepstrum) {
  const TensorSpec power = F32({1, 1, 4}, {5, 9, 0, 7});
  BuiltModel model(FrontEndModel("Mfcc", {power, I32()},
                                 {{"lower_frequency_limit", 0},
                                  {"upper_frequency_limit", 2100},
                                  {"filterbank_channel_count", 1},
                                  {"dct_coefficient_count", 1}}));
  EXPECT_THAT(model.Run({power, I32({}, {4200})})[0],
              Pointwise(DoubleNear(1e-5), Values{std::numbers::sqrt2 * std::log(3)}));
  EXPECT_THAT(model.Failure({power, I32({}, {4000})}), HasSubstr("0 to 2100 are not within"));
}

}  // namespace
}  // namespace nnsl::tflite
