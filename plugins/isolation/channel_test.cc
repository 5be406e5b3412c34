#include "plugins/isolation/channel.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <array>
#include <future>
#include <string>

#include "hal/graph/status.h"
#include "hal/host/clock.h"
#include "plugins/isolation/protocol.pb.h"

namespace nnsl::isolation {
namespace {

class ChannelTest : public testing::Test {
 protected:
  ResultCode Receive(NnslDeadline deadline = 0) {
    return ToResultCode(ends_.second.Receive(received_, attachments_, deadline));
  }

  std::pair<Channel, Channel> ends_ = Channel::CreatePair().value();
  wire::Reply received_;
  std::vector<Descriptor> attachments_;
};

TEST_F(ChannelTest, CarriesMoreThanTheSocketHoldsWithItsDescriptors) {
  wire::Reply sent;
  sent.set_message(std::string(size_t{3} << 20, 'x') + "end");
  const Descriptor file(open("/dev/null", O_WRONLY | O_CLOEXEC));
  const std::vector<int> attached(kMaxAttachments, file.get());
  auto sending = std::async(std::launch::async, [&] { return ends_.first.Send(sent, attached); });

  ASSERT_EQ(Receive(), ANEURALNETWORKS_NO_ERROR);
  EXPECT_TRUE(sending.get().ok());
  EXPECT_TRUE(received_.message() == sent.message());
  ASSERT_EQ(attachments_.size(), kMaxAttachments);
  EXPECT_EQ(fcntl(attachments_.back().get(), F_GETFL) & O_ACCMODE, O_WRONLY);
  EXPECT_EQ(fcntl(attachments_.back().get(), F_GETFD), FD_CLOEXEC);
}

TEST_F(ChannelTest, StaysUsableAfterRefusingABadDescriptor) {
  EXPECT_EQ(ToResultCode(ends_.first.Send(wire::Reply(), std::array{-1})),
            ANEURALNETWORKS_OP_FAILED);
  ASSERT_TRUE(ends_.first.Send(wire::Reply()).ok());
  EXPECT_EQ(Receive(), ANEURALNETWORKS_NO_ERROR);
}

TEST_F(ChannelTest, GivesUpOnAPeerThatDoesNotRead) {
  wire::Reply sent;
  sent.set_message(std::string(size_t{16} << 20, 'x'));
  EXPECT_EQ(ToResultCode(ends_.first.Send(sent, {}, DeadlineAfter(1'000'000))),
            ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT);
}

TEST_F(ChannelTest, ReportsAClosedPeerWithoutASignal) {
  ends_.first = Channel(Descriptor());
  EXPECT_EQ(Receive(), ANEURALNETWORKS_DEAD_OBJECT);
  EXPECT_EQ(ToResultCode(ends_.second.Send(wire::Reply())), ANEURALNETWORKS_DEAD_OBJECT);
}

TEST_F(ChannelTest, RefusesBytesThatAreNoMessage) {
  using namespace std::string_view_literals;
  const std::pair<std::string_view, ResultCode> cases[] = {
      {"\xff\xff\xff\xff-cpu"sv, ANEURALNETWORKS_DEAD_OBJECT},              // Too long.
      {"\1\0\0\0-cpu\xff"sv, ANEURALNETWORKS_DEAD_OBJECT},                  // No protobuf.
      {"\0\0\0\0-cpu\0\0\0\0-cpu"sv, ANEURALNETWORKS_DEAD_OBJECT},          // Out of turn.
      {"\0\0\0\x3f-cpu\x08"sv, ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT},  // Never finished.
  };
  for (const auto& [bytes, expected] : cases) {
    ends_ = Channel::CreatePair().value();
    ASSERT_EQ(write(ends_.first.fd(), bytes.data(), bytes.size()), std::ssize(bytes));
    EXPECT_EQ(Receive(DeadlineAfter(1'000'000)), expected) << testing::PrintToString(bytes);
  }
}

}  // namespace
}  // namespace nnsl::isolation
