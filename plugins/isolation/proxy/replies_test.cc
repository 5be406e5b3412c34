#include "plugins/isolation/proxy/replies.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <random>
#include <string>

#include "hal/graph/status.h"
#include "plugins/isolation/encoding.h"

namespace nnsl::isolation {
namespace {

using ::testing::HasSubstr;

// A program of operation 7, whose one output has shape [2, ?] and room for six floats.
class RepliesTest : public testing::Test {
 protected:
  absl::Status Report(const wire::Reply& reply, const absl::Status& result = absl::OkStatus()) {
    NnslReport report = {sizeof report, &shape_, NNSL_NOT_MEASURED};
    return ReadReport(result, reply, Graph(graph_), {.outputs = &buffer_}, report);
  }

  absl::Status Profile(const wire::Reply& reply) {
    const NnslProfileWriter writer = {
        nullptr,
        [](void*, const char*, const uint32_t* operations, uint32_t count, uint64_t) {
          EXPECT_THAT(std::vector(operations, operations + count), testing::Each(7));
        },
        [](void*, const char*, uint64_t) {}};
    return ReadProfile(reply, Graph(graph_), writer);
  }

  absl::Status Blobs(const Answer& answer) {
    blobs_ = {};
    const NnslCacheWriter writer = {
        &blobs_, [](void* blobs, uint32_t blob, const void* data, size_t length) {
          static_cast<decltype(blobs_)*>(blobs)->at(blob).append(static_cast<const char*>(data),
                                                                 length);
        }};
    return ReadBlobs(answer, blobs_.size(), writer);
  }

  // Everything that any call's reply may hold, and all of it right.
  static Answer SoundAnswer() {
    Answer answer;
    wire::Reply& reply = answer.reply;
    Encode(Shape{2, 3}, *reply.add_shapes());
    reply.add_verdicts()->set_reason(std::string(200, 'r'));
    reply.add_steps()->add_operations(7);
    ParcelWriter parcel;
    for (const std::string_view text : {"first", "second"}) {
      wire::Reply::BlobPiece& piece = *reply.add_blob_pieces();
      piece.set_blob(1);
      Encode(text.data(), text.size(), parcel, *piece.mutable_span());
    }
    answer.attachments.push_back(std::move(parcel).Seal().value());
    return answer;
  }

  const NnslOperand operand_ = {.type = ANEURALNETWORKS_TENSOR_FLOAT32,
                                .shape = Shape{2, kUnknown}};
  const NnslOperation operation_ = {.number = 7};
  const uint32_t output_ = 0;
  const NnslGraph graph_ = {.operands = &operand_,
                            .operations = &operation_,
                            .outputs = &output_,
                            .operation_count = 1,
                            .output_count = 1};
  const NnslBuffer buffer_ = {.memory = {.length = 6 * sizeof(float)}};
  Shape shape_;
  std::array<std::string, 2> blobs_;
};

wire::Reply ReplyWith(const NnslShape& shape) {
  wire::Reply reply;
  Encode(shape, *reply.add_shapes());
  return reply;
}

TEST_F(RepliesTest, PassesOnASoundReply) {
  const Answer answer = SoundAnswer();
  EXPECT_TRUE(Report(answer.reply).ok());
  EXPECT_EQ(shape_, (Shape{2, 3}));
  EXPECT_TRUE(Profile(answer.reply).ok());
  EXPECT_TRUE(Blobs(answer).ok());
  EXPECT_THAT(blobs_, testing::ElementsAre("", "firstsecond"));
  NnslVerdict verdict = {};
  EXPECT_TRUE(ReadVerdicts(answer.reply, {&verdict, 1}).ok());
  EXPECT_EQ(std::strlen(verdict.reason), sizeof verdict.reason - 1);
}

TEST_F(RepliesTest, RefusesShapesThatAreImpossible) {
  const std::pair<NnslShape, const char*> cases[] = {
      {Shape{3, 2}, "instead of [2, ?]"},      {Shape{6}, "instead of [2, ?]"},
      {Shape::UnknownRank(), "instead of"},    {Shape{2, 4}, "does not fit"},
      {Shape{2, kUnknown}, "does not fit"},    {Shape{2, INT32_MAX}, "does not fit"},
      {Shape{2, -5}, "negative extent"},       {NnslShape{.rank = 99}, "invalid rank"},
      {NnslShape{.rank = -7}, "invalid rank"},
  };
  for (const auto& [shape, cause] : cases) {
    EXPECT_THAT(Report(ReplyWith(shape)).message(), HasSubstr(cause));
  }
  EXPECT_THAT(Report({}).message(), HasSubstr("0 shapes instead of 1"));
}

TEST_F(RepliesTest, AnOutputMayOutgrowItsBufferIfTheDriverSaysSo) {
  const absl::Status too_small = MakeError(ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE, "more");
  EXPECT_EQ(Report(ReplyWith(Shape{2, 4}), too_small), too_small);
  EXPECT_EQ(shape_, (Shape{2, 4}));
}

TEST_F(RepliesTest, RefusesBlobsThatAreNotThere) {
  const std::pair<void (*)(Answer&), const char*> cases[] = {
      {[](Answer& a) { a.attachments.clear(); }, "0 descriptors"},
      {[](Answer& a) { a.attachments[0] = Descriptor(memfd_create("", 0)); }, "not a sealed memfd"},
      {[](Answer& a) { a.reply.mutable_blob_pieces(0)->set_blob(2); }, "the device has 2"},
      {[](Answer& a) { a.reply.mutable_blob_pieces(1)->mutable_span()->set_offset(0); }, "overlap"},
      {[](Answer& a) { a.reply.mutable_blob_pieces(1)->mutable_span()->set_length(UINT64_MAX); },
       "outside shared memory"},
  };
  for (const auto& [spoil, cause] : cases) {
    Answer answer = SoundAnswer();
    spoil(answer);
    EXPECT_THAT(Blobs(answer).message(), HasSubstr(cause));
  }
}

TEST_F(RepliesTest, WhateverSurvivesCorruptionIsSafeToUse) {
  Answer answer = SoundAnswer();
  const std::string sound = answer.reply.SerializeAsString();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string bytes = sound;
    for (int i = 0; i <= round % 8; ++i)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    if (!answer.reply.ParseFromString(bytes)) continue;
    const bool reported = Report(answer.reply).ok();
    EXPECT_TRUE(!reported ||
                (shape_.rank == 2 && shape_[0] == 2 && shape_[1] >= 0 && shape_[1] <= 3));
    refused += !reported || !Profile(answer.reply).ok() || !Blobs(answer).ok() ? 1 : 0;
    EXPECT_LE(blobs_[0].size() + blobs_[1].size(), kAlignment + std::strlen("second"));
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace nnsl::isolation
