// One end of a socket pair that carries protobuf messages, each with any descriptors attached.
#ifndef NNSL_PLUGINS_ISOLATION_CHANNEL_H_
#define NNSL_PLUGINS_ISOLATION_CHANNEL_H_

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hal/host/descriptor.h"
#include "nnsl/hal.h"

namespace google::protobuf {
class MessageLite;
}

namespace nnsl::isolation {

// Where the host program finds the socket that new channels arrive on.
inline constexpr int kControlDescriptor = 3;

// The most descriptors that one message carries, which is the kernel's limit.
inline constexpr size_t kMaxAttachments = 253;

// It serves one thread at a time, and the two ends take turns to send. Only messages with
// attachments may queue, since Linux ends a read at each. OP_FAILED from Send means that nothing
// was sent. Any other error ends the channel's use, and its message says what the peer did:
// MISSED_DEADLINE_TRANSIENT if it was too slow, DEAD_OBJECT if it is gone or sent nonsense.
class Channel {
 public:
  using Message = google::protobuf::MessageLite;

  // How to wait for a message. Waking a thread can take longer than a small execution does, so
  // kEagerly polls for a moment before it sleeps, if the last message suggests that this will pay.
  enum class Wait { kAsleep, kEagerly };

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
  static absl::StatusOr<std::pair<Channel, Channel>> CreatePair();

  int fd() const { return socket_.get(); }

  absl::Status Send(const Message& message, std::span<const int> attachments = {},
                    NnslDeadline deadline = 0);
  absl::Status Receive(Message& message, std::vector<Descriptor>& attachments,
                       NnslDeadline deadline = 0, Wait wait = Wait::kAsleep);

 private:
  // Reads until `received_` holds at least `count` bytes.
  absl::Status Fill(size_t count, std::vector<Descriptor>& attachments, NnslDeadline deadline,
                    NnslDeadline spin_until);
  absl::Status Await(int events, NnslDeadline deadline) const;

  Descriptor socket_;
  std::vector<std::byte> buffer_;  // Kept between messages, so that most need no allocation.
  size_t received_ = 0;
  bool peer_was_quick_ = false;
  int peer_cpu_ = -1;
};

}  // namespace nnsl::isolation

#endif  // NNSL_PLUGINS_ISOLATION_CHANNEL_H_
