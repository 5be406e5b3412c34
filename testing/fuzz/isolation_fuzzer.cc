// Takes an input for what a driver's process sends, and reads it as the reply to each kind of call.
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "hal/graph/status.h"
#include "plugins/isolation/channel.h"
#include "plugins/isolation/encoding.h"
#include "plugins/isolation/proxy/replies.h"
#include "testing/fuzz/fuzzer.h"

namespace nnsl::fuzz {
namespace {

using isolation::Answer;
using isolation::Channel;
namespace wire = isolation::wire;

// A program of operation 7, whose one output has shape [2, ?] and room for six floats.
constexpr NnslOperand kOutput = {ANEURALNETWORKS_TENSOR_FLOAT32, NNSL_OUTPUT, {2, {2, kUnknown}}};
constexpr NnslOperation kOperation = {.number = 7};
constexpr uint32_t kOutputIndex = 0;
constexpr NnslGraph kGraph = {.operands = &kOutput,
                              .operations = &kOperation,
                              .outputs = &kOutputIndex,
                              .operation_count = 1,
                              .output_count = 1};
constexpr NnslBuffer kBuffer = {.memory = {.length = 6 * sizeof(float)}};

void TouchText(const char* text) { Touch(text, std::strlen(text)); }

void ReadAsExecution(const wire::Reply& reply) {
  Shape shape;
  NnslReport report = {sizeof report, &shape, NNSL_NOT_MEASURED};
  if (isolation::ReadReport(absl::OkStatus(), reply, Graph(kGraph), {.outputs = &kBuffer}, report)
          .ok()) {
    Require(
        shape.rank == 2 && shape.extents[0] == 2 && shape.extents[1] >= 0 && shape.extents[1] <= 3,
        "an output fits its buffer");
  }
  const NnslProfileWriter writer = {
      nullptr,
      [](void*, const char* name, const uint32_t* operations, uint32_t count, uint64_t) {
        TouchText(name);
        Require(std::count(operations, operations + count, 7) == count, "a step is of the program");
      },
      [](void*, const char* name, uint64_t) { TouchText(name); }};
  isolation::ReadProfile(reply, Graph(kGraph), writer).IgnoreError();
}

void ReadAsCompilation(Answer& answer) {
  NnslVerdict verdict = {};
  if (isolation::ReadVerdicts(answer.reply, {&verdict, 1}).ok()) TouchText(verdict.reason);
  Shape shape;
  if (isolation::ReadShapes(answer.reply, {&shape, 1}).ok()) {
    Require(shape.rank >= kUnknown && shape.rank <= kMaxRank, "a shape has a valid rank");
  }
  isolation::ParcelWriter parcel;
  parcel.Append("a parcel", 8);
  answer.attachments.push_back(std::move(parcel).Seal().value());
  const NnslCacheWriter writer = {nullptr, [](void*, uint32_t blob, const void* data, size_t size) {
                                    Require(blob < 2, "a blob is one of the device's");
                                    Touch(data, size);
                                  }};
  isolation::ReadBlobs(answer, 2, writer).IgnoreError();
}

void ReadAsDevice(const wire::Device& encoded) {
  const isolation::DecodedDevice device(encoded);
  const NnslDeviceInfo& info = device.get();
  for (const char* text : {info.name, info.version, info.hardware}) TouchText(text);
  Touch(info.type_performance, info.type_performance_count * sizeof(NnslTypePerformance));
  for (const NnslExtension& extension : std::span(info.extensions, info.extension_count)) {
    TouchText(extension.name);
    Touch(extension.operand_types, extension.operand_type_count * sizeof(NnslExtensionType));
  }
}

void Read(Answer& answer) {
  ReadAsExecution(answer.reply);
  ReadAsCompilation(answer);
  for (const wire::Device& device : answer.reply.driver().devices()) ReadAsDevice(device);
}

}  // namespace

std::vector<std::string> Seeds() {
  wire::Reply reply;
  isolation::Encode(Shape{2, 3}, *reply.add_shapes());
  reply.add_verdicts()->set_reason("why");
  reply.add_steps()->add_operations(7);
  reply.add_counters()->set_name("count");
  reply.add_blob_pieces()->mutable_span()->set_length(8);
  wire::Device& device = *reply.mutable_driver()->add_devices();
  device.add_type_performance();
  device.add_extensions()->add_operand_types();

  auto [sender, receiver] = Channel::CreatePair().value();
  Require(sender.Send(reply).ok(), "a seed is sent");
  std::string framed(4096, '\0');
  framed.resize(recv(receiver.fd(), framed.data(), framed.size(), 0));
  return {framed, reply.SerializeAsString()};
}

void Fuzz(std::string_view input) {
  // As a bare message too, since few changes to a stream leave its length right.
  if (Answer answer; answer.reply.ParseFromString(input)) Read(answer);

  auto [sender, receiver] = Channel::CreatePair().value();
  send(sender.fd(), input.data(), input.size(), MSG_DONTWAIT);
  shutdown(sender.fd(), SHUT_WR);
  if (Answer answer; receiver.Receive(answer.reply, answer.attachments).ok()) Read(answer);
}

}  // namespace nnsl::fuzz
