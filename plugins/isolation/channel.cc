#include "plugins/isolation/channel.h"

#include <google/protobuf/message_lite.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "hal/graph/status.h"
#include "hal/host/clock.h"

namespace nnsl::isolation {
namespace {

// What precedes each message. The descriptors travel with its first byte.
struct Prefix {
  uint32_t length;
  int32_t cpu;  // Where the sender was running.
};

constexpr size_t kMaxLength = size_t{1} << 30;
constexpr size_t kFirstRead = 4096;
constexpr uint64_t kSpinNanoseconds = 100'000;

struct alignas(cmsghdr) ControlBuffer {
  char bytes[CMSG_SPACE(kMaxAttachments * sizeof(int))];
};

absl::Status Broken(std::string_view cause) {
  return MakeError(ANEURALNETWORKS_DEAD_OBJECT, cause);
}

void Attach(std::span<const int> attachments, ControlBuffer& control, msghdr& header) {
  control = {};
  header.msg_control = &control;
  header.msg_controllen = CMSG_SPACE(attachments.size_bytes());
  cmsghdr* rights = CMSG_FIRSTHDR(&header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(attachments.size_bytes());
  std::memcpy(CMSG_DATA(rights), attachments.data(), attachments.size_bytes());
}

void Detach(const msghdr& header, std::vector<Descriptor>& attachments) {
  const cmsghdr* rights = CMSG_FIRSTHDR(&header);
  if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return;
  const auto* first = reinterpret_cast<const int*>(CMSG_DATA(rights));
  for (const int fd : std::span(first, (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int))) {
    attachments.emplace_back(fd);
  }
}

}  // namespace

absl::StatusOr<std::pair<Channel, Channel>> Channel::CreatePair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return OpFailed("cannot create a socket pair: ", ErrnoText());
  }
  return std::pair(Channel(Descriptor(ends[0])), Channel(Descriptor(ends[1])));
}

absl::Status Channel::Send(const Message& message, std::span<const int> attachments,
                           NnslDeadline deadline) {
  const size_t size = message.ByteSizeLong();
  if (size > kMaxLength || attachments.size() > kMaxAttachments) {
    return OpFailed("a message is too large to send to another process");
  }
  const Prefix prefix = {static_cast<uint32_t>(size), sched_getcpu()};
  const size_t total = sizeof prefix + size;
  if (buffer_.size() < total) buffer_.resize(total);
  std::memcpy(buffer_.data(), &prefix, sizeof prefix);
  message.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(buffer_.data()) +
                                          sizeof prefix);

  for (size_t sent = 0; sent < total;) {
    iovec rest = {buffer_.data() + sent, total - sent};
    msghdr header = {.msg_iov = &rest, .msg_iovlen = 1};
    ControlBuffer control;
    if (sent == 0 && !attachments.empty()) Attach(attachments, control, header);
    const ssize_t count = sendmsg(fd(), &header, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      sent += count;
    } else if (errno == EAGAIN) {
      NNSL_RETURN_IF_ERROR(Await(POLLOUT, deadline));
    } else if (sent == 0 && errno != EPIPE && errno != ECONNRESET) {
      return OpFailed("cannot send to another process: ", ErrnoText());
    } else {
      return Broken("closed its socket");
    }
  }
  return absl::OkStatus();
}

absl::Status Channel::Receive(Message& message, std::vector<Descriptor>& attachments,
                              NnslDeadline deadline, Wait wait) {
  attachments.clear();
  received_ = 0;
  // Spinning would take the CPU from a peer that shares it, or from the threads of a long
  // execution.
  const bool spin = wait == Wait::kEagerly && peer_was_quick_ && peer_cpu_ != sched_getcpu();
  const NnslDeadline soon = DeadlineAfter(kSpinNanoseconds);
  Prefix prefix;
  NNSL_RETURN_IF_ERROR(Fill(sizeof prefix, attachments, deadline, spin ? soon : 0));
  std::memcpy(&prefix, buffer_.data(), sizeof prefix);
  peer_was_quick_ = !HasPassed(soon);
  peer_cpu_ = prefix.cpu;

  if (prefix.length > kMaxLength) return Broken("sent a message that is too large");
  const size_t total = sizeof prefix + prefix.length;
  NNSL_RETURN_IF_ERROR(Fill(total, attachments, deadline, 0));
  // There is never the start of another message. See the class's comment.
  if (received_ != total ||
      !message.ParseFromArray(buffer_.data() + sizeof prefix, static_cast<int>(prefix.length))) {
    return Broken("sent a malformed message");
  }
  return absl::OkStatus();
}

absl::Status Channel::Fill(size_t count, std::vector<Descriptor>& attachments,
                           NnslDeadline deadline, NnslDeadline spin_until) {
  while (received_ < count) {
    // The buffer grows with what has arrived, and not with what the peer announces.
    if (buffer_.size() - received_ < kFirstRead) buffer_.resize(2 * received_ + kFirstRead);
    iovec room = {buffer_.data() + received_, buffer_.size() - received_};
    ControlBuffer control;
    msghdr header = {.msg_iov = &room,
                     .msg_iovlen = 1,
                     .msg_control = &control,
                     .msg_controllen = sizeof control};
    const ssize_t arrived = recvmsg(fd(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (arrived > 0) {
      received_ += arrived;
      Detach(header, attachments);
      if (attachments.size() > kMaxAttachments) return Broken("sent too many descriptors");
    } else if (arrived == 0 || errno != EAGAIN) {
      return Broken("closed its socket");
    } else if (spin_until == 0 || HasPassed(spin_until)) {
      NNSL_RETURN_IF_ERROR(Await(POLLIN, deadline));
    }
  }
  return absl::OkStatus();
}

absl::Status Channel::Await(int events, NnslDeadline deadline) const {
  int milliseconds = -1;
  if (deadline != 0) {
    const uint64_t now = NowNanoseconds();
    if (now >= deadline) {
      return MakeError(ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT, "did not answer in time");
    }
    milliseconds =
        static_cast<int>(std::min<uint64_t>((deadline - now) / 1'000'000 + 1, INT32_MAX));
  }
  // The caller tries again however this ends, and so finds out.
  pollfd entry = {.fd = fd(), .events = static_cast<int16_t>(events)};
  poll(&entry, 1, milliseconds);
  return absl::OkStatus();
}

}  // namespace nnsl::isolation
