#include "nnsl/session.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "clients/tflite/model_builder.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nnsl/runtime.h"
#include "nnsl/session_cpp.h"
#include "testing/end_to_end/allocations.h"

namespace nnsl {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using tflite::schema::TensorType;

template <typename T>
std::vector<std::remove_const_t<T>> Copied(std::span<T> values) {
  return {values.begin(), values.end()};
}

auto FailsWith(const std::string& part) {
  return ::testing::ThrowsMessage<SessionError>(HasSubstr(part));
}

// The signature "shift" adds 10 to channel 0 and 20 to channel 1, and "quantize" does that.
std::vector<uint8_t> TwoSignatures() {
  tflite::ModelBuilder b;
  const int pixels = b.Input({.shape = {1, 1, 2, 2}, .name = "pixels"});
  const int offsets = b.Tensor({.shape = {2}, .values = {10, 20}});
  b.EndSubgraph({b.Apply("ADD", {pixels, offsets}, {.shape = {1, 1, 2, 2}, .name = "shifted"})},
                "shift");
  const tflite::TensorSpec bytes{.type = TensorType::INT8, .scales = {0.5}, .zero_point = 3};
  b.EndSubgraph({b.Apply("QUANTIZE", {b.Input({})}, bytes)}, "quantize");
  return b.Finish();
}

class SessionTest : public ::testing::Test {
 protected:
  SessionTest() {
    std::string pattern = ::testing::TempDir() + "nnsl-session-XXXXXX";
    folder_ = mkdtemp(pattern.data());
    session_.LoadFile(Write("model.tflite", bytes_));
    session_.SetDrivers("reference");
  }
  ~SessionTest() override { fs::remove_all(folder_); }

  std::string Write(const std::string& name, const std::vector<uint8_t>& bytes) const {
    std::ofstream(folder_ / name).write(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return folder_ / name;
  }

  static std::vector<float> Run(Session& session, const std::vector<float>& input) {
    session.Prepare();
    std::ranges::copy(input, ElementsOf<float>(session.input(0)).begin());
    session.Run();
    return Copied(ElementsOf<float>(session.output(0)));
  }

  // What a program prints when it is given the model.
  std::string OutputOf(const char* variable) const {
    const std::string command = "'" + std::string(std::getenv(variable)) + "' '" +
                                (folder_ / "model.tflite").string() + "'";
    FILE* pipe = popen(command.c_str(), "r");  // NOLINT(*-command-processor): the paths are ours.
    std::string text(256, '\0');
    text.resize(std::fread(text.data(), 1, text.size(), pipe));
    EXPECT_EQ(pclose(pipe), 0);
    return text;
  }

  const std::vector<uint8_t> bytes_ = TwoSignatures();
  fs::path folder_;
  Session session_;
};

TEST_F(SessionTest, DescribesTheModelBeforeItIsPrepared) {
  ASSERT_EQ(session_.input_count(), 1);
  const NnslTensorInfo& input = session_.input(0);
  EXPECT_STREQ(input.name, "pixels");
  EXPECT_STREQ(input.alias, "x0");
  EXPECT_EQ(input.type, NNSL_ELEMENT_FLOAT32);
  EXPECT_THAT(Copied(ShapeOf(input)), ElementsAre(1, 1, 2, 2));
  EXPECT_EQ(input.length, 16);
  EXPECT_EQ(nnsl_session_output(session_.get(), 1), nullptr);
  ASSERT_EQ(session_.operator_count(), 2);
  EXPECT_STREQ(session_.operator_info(0).output, "shifted");
  EXPECT_STREQ(session_.operator_info(1).name, "QUANTIZE");
  EXPECT_EQ(session_.operator_info(1).subgraph, 1);
}

TEST_F(SessionTest, SelectsASignature) {
  EXPECT_THAT(session_.signatures(), ElementsAre("shift", "quantize"));
  EXPECT_THAT([&] { session_.SelectSignature("shfit"); }, FailsWith("it has shift, quantize"));
  session_.SelectSignature("quantize");
  Run(session_, {2});
  const NnslTensorInfo& output = session_.output(0);
  EXPECT_EQ(output.rank, 0);
  EXPECT_EQ(output.scale, 0.5);
  EXPECT_EQ(output.zero_point, 3);
  EXPECT_EQ(ElementsOf<int8_t>(output)[0], 7);
  EXPECT_EQ(session_.Internals().origins[0], 1);
}

TEST_F(SessionTest, LoadsFromMemoryAtAnyAlignment) {
  for (const size_t offset : {0, 1}) {
    std::vector<uint8_t> shifted(offset);
    shifted.insert(shifted.end(), bytes_.begin(), bytes_.end());
    Session session;
    session.LoadMemory(shifted.data() + offset, bytes_.size());
    EXPECT_THAT(Run(session, {1, 2, 3, 4}), ElementsAre(11, 22, 13, 24));
  }
}

TEST_F(SessionTest, NamesTheCauseOfAFailedLoadAndKeepsItsModel) {
  const auto load = [&](const std::string& path) { return [=, this] { session_.LoadFile(path); }; };
  EXPECT_THAT(load(folder_ / "absent"), FailsWith("absent: No such file"));
  EXPECT_THAT(load(folder_), FailsWith("not a regular file"));
  EXPECT_THAT(load(Write("empty", {})), FailsWith("the file is empty"));
  EXPECT_THAT(load(Write("text", std::vector<uint8_t>(99, 'a'))),
              FailsWith("not a TensorFlow Lite"));
  EXPECT_THAT(load(Write("cut", {bytes_.begin(), bytes_.end() - 40})), FailsWith("truncated"));
  EXPECT_THAT(load(folder_ / "two\nlines"), FailsWith("two?lines"));
  EXPECT_THAT(Run(session_, {1, 2, 3, 4}), ElementsAre(11, 22, 13, 24));
}

TEST_F(SessionTest, Resizes) {
  session_.ResizeInput(0, {3, 1});
  EXPECT_THAT(Run(session_, {1, 2, 3}), ElementsAre(11, 21, 12, 22, 13, 23));
  EXPECT_THAT(Copied(ShapeOf(session_.output(0))), ElementsAre(3, 2));

  session_.ResizeInput(0, {3});
  EXPECT_THAT([&] { session_.Run(); },
              FailsWith("ADD (operator 0): the shapes [3] and [2] do not"));
  session_.ResizeInput(0, {1 << 30, 1 << 30, 2});
  EXPECT_THAT([&] { session_.Run(); }, FailsWith("limit of 4 GiB"));
  EXPECT_THAT([&] { session_.ResizeInput(0, {-1}); }, FailsWith("cannot have the shape [-1]"));
  EXPECT_THAT([&] { session_.ResizeInput(1, {2}); }, FailsWith("no input 1"));
  session_.ResizeInput(0, {2});
  EXPECT_THAT(Run(session_, {1, 2}), ElementsAre(11, 22));
}

TEST_F(SessionTest, TakesAndGivesChannelsFirst) {
  session_.SetInputLayout(0, NNSL_CHANNELS_FIRST);
  EXPECT_THAT(Copied(ShapeOf(session_.input(0))), ElementsAre(1, 2, 1, 2));
  session_.ResizeInput(0, {1, 2, 1, 3});
  EXPECT_THAT(Run(session_, {1, 2, 3, 4, 5, 6}), ElementsAre(11, 24, 12, 25, 13, 26));
  session_.SetOutputLayout(0, NNSL_CHANNELS_FIRST);
  EXPECT_THAT(Run(session_, {1, 2, 3, 4, 5, 6}), ElementsAre(11, 12, 13, 24, 25, 26));
  EXPECT_THAT(Copied(ShapeOf(session_.output(0))), ElementsAre(1, 2, 1, 3));
  EXPECT_THAT([&] { session_.ResizeInput(0, {2}); }, FailsWith("rank of at least 3"));
  EXPECT_EQ(nnsl_session_set_input_layout(session_.get(), 0, 7), ANEURALNETWORKS_BAD_DATA);
}

TEST_F(SessionTest, UsesBoundBuffersInPlace) {
  std::vector<float> input{1, 2, 3, 4};
  std::vector<float> first(5, -1);
  std::vector<float> second(4);
  session_.BindInput(0, input.data(), 16);
  session_.BindOutput(0, first.data(), 20);
  session_.Run();
  input[0] = 5;
  session_.BindOutput(0, second.data(), 16);
  session_.Run();
  EXPECT_THAT(first, ElementsAre(11, 22, 13, 24, -1));
  EXPECT_THAT(second, ElementsAre(15, 22, 13, 24));

  session_.BindInput(0, nullptr, 0);
  EXPECT_THAT(Run(session_, {0, 0, 0, 0}), ElementsAre(10, 20, 10, 20));
  EXPECT_EQ(input[0], 5);
}

TEST_F(SessionTest, RefusesBuffersThatAreShortMisalignedOrOverlapping) {
  std::vector<float> memory(8);
  session_.BindInput(0, memory.data(), 12);
  EXPECT_THAT([&] { session_.Run(); }, FailsWith("needs 16 bytes, but its buffer has 12"));
  EXPECT_THAT([&] { session_.BindOutput(0, memory.data(), 12); }, FailsWith("needs 16 bytes"));
  EXPECT_THAT([&] { session_.BindInput(0, reinterpret_cast<char*>(memory.data()) + 1, 16); },
              FailsWith("not aligned"));
  session_.BindInput(0, memory.data(), 16);
  session_.BindOutput(0, &memory[3], 16);
  EXPECT_THAT([&] { session_.Run(); }, FailsWith("input 0 and output 0 overlap"));
  session_.BindOutput(0, &memory[4], 16);
  session_.Run();
  EXPECT_THAT(memory, ElementsAre(0, 0, 0, 0, 10, 20, 10, 20));
}

TEST_F(SessionTest, NamesAMisspeltDriver) {
  session_.SetDrivers("refrence");
  EXPECT_THAT([&] { session_.Prepare(); }, FailsWith("refrence"));
}

TEST_F(SessionTest, GivesResultCodesForMisuse) {
  const Session empty;
  EXPECT_STREQ(nnsl_session_last_error(empty.get()), "");
  EXPECT_EQ(nnsl_session_run(empty.get()), ANEURALNETWORKS_BAD_STATE);
  EXPECT_STREQ(nnsl_session_last_error(empty.get()), "no model is loaded");
  EXPECT_EQ(nnsl_session_load_file(empty.get(), nullptr), ANEURALNETWORKS_UNEXPECTED_NULL);
  EXPECT_EQ(nnsl_session_resize_input(session_.get(), 0, nullptr, 1),
            ANEURALNETWORKS_UNEXPECTED_NULL);
  EXPECT_EQ(nnsl_session_run(nullptr), ANEURALNETWORKS_UNEXPECTED_NULL);
  EXPECT_EQ(nnsl_session_input_count(nullptr), 0);
  nnsl_session_close(nullptr);
}

TEST_F(SessionTest, RunsInSeveralThreadsAtOnce) {
  std::vector<std::jthread> threads;
  for (const float x : {1.0f, 2.0f, 3.0f, 4.0f}) {
    threads.emplace_back([this, x] {
      Session session(folder_ / "model.tflite");
      session.SetDrivers("reference");
      for (int run = 0; run < 50; ++run) EXPECT_EQ(Run(session, {x, x, x, x})[3], x + 20);
    });
  }
}

TEST_F(SessionTest, TheManualsExamplesWork) {
  EXPECT_EQ(OutputOf("NNSL_C_EXAMPLE"), "11\n21\n11\n21\n");
  EXPECT_EQ(OutputOf("NNSL_CPP_EXAMPLE"), "11\n21\n11\n21\n11\n21\n11\n21\n");
}

class TunedSessionTest : public SessionTest {
 protected:
  void SetUp() override {
    session_.SetDrivers("onednn,-reference");
    if (nnsl_session_prepare(session_.get()) == ANEURALNETWORKS_UNAVAILABLE_DEVICE) {
      GTEST_SKIP() << nnsl_session_last_error(session_.get());
    }
  }
};

TEST_F(TunedSessionTest, RunningAgainAllocatesNothing) {
  session_.Run();
  const size_t before = testing::AllocationCount();
  session_.BindInput(0, session_.input(0).data, 16);
  session_.Run();
  EXPECT_EQ(testing::AllocationCount(), before);
}

TEST_F(TunedSessionTest, ShapesThatItHasSeenAllocateNothing) {
  tflite::ModelBuilder b;
  const int count = b.Input({.type = TensorType::INT32, .shape = {1}});
  b.EndSubgraph({b.Apply("TILE", {b.Input({.shape = {1}}), count})});
  const std::vector<uint8_t> file = b.Finish();
  session_.LoadMemory(file.data(), file.size());
  session_.Prepare();
  ElementsOf<int32_t>(session_.input(0))[0] = 3;
  session_.Run();
  const size_t before = testing::AllocationCount();
  session_.Run();
  EXPECT_EQ(testing::AllocationCount(), before);
  EXPECT_EQ(session_.output(0).length, 12);
}

TEST_F(TunedSessionTest, ASecondLoadComesFromTheCache) {
  for (const uint64_t expected_hits : {0, 1}) {
    Session session(folder_ / "model.tflite");
    session.SetDrivers("onednn");
    session.SetCacheFolder(folder_ / "new" / "cache");
    EXPECT_THAT(Run(session, {1, 2, 3, 4}), ElementsAre(11, 22, 13, 24));
    uint64_t hits = 9;
    nnsl_get_counter(session.Internals().compilation, NNSL_COUNTER_CACHE_HITS, &hits);
    EXPECT_EQ(hits, expected_hits);
  }
}

}  // namespace
}  // namespace nnsl
