#include "plugins/reference/device.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "hal/ops/definition.h"
#include "hal/ops/examples/example_graph.h"
#include "hal/ops/operation.h"

// Kept by the allocation functions at the end of this file.
namespace {
thread_local int64_t allocations = 0;
thread_local int64_t live_bytes = 0;
thread_local int64_t peak_bytes = 0;
}  // namespace

namespace nnsl::reference {
namespace {

using namespace examples;  // NOLINT(*-using-namespace): the tables below are written in its terms.
using Bytes = std::vector<std::byte>;
using Tensors = std::vector<Bytes>;

// A request on buffers of exactly the given contents.
class Request {
 public:
  Request(Tensors inputs, Tensors outputs)
      : inputs_(std::move(inputs)), outputs_(std::move(outputs)), shapes_(outputs_.size()) {
    for (Tensors* side : {&inputs_, &outputs_}) {
      for (Bytes& bytes : *side) buffers_.push_back({{bytes.data(), bytes.size(), -1}});
    }
  }

  absl::Status Run(sdk::Program& program, NnslDeadline deadline = 0) {
    NnslReport report = {sizeof report, shapes_.data(), NNSL_NOT_MEASURED};
    return program.Execute(
        {sizeof(NnslRequest), buffers_.data(), buffers_.data() + inputs_.size(), deadline}, report);
  }

  const Bytes& output(size_t index) const { return outputs_[index]; }
  Shape reported_shape(size_t index) const { return shapes_[index]; }

 private:
  Tensors inputs_;
  Tensors outputs_;
  std::vector<NnslBuffer> buffers_;
  std::vector<NnslShape> shapes_;
};

std::unique_ptr<sdk::Program> Prepare(const ExampleGraph& graph) {
  return MakeDevice()->Prepare(graph.graph(), {}).value();
}

// Room for the example's outputs, full of something that no example expects.
Tensors Room(const Example& example) {
  Tensors outputs;
  for (const Value& output : example.outputs)
    outputs.emplace_back(Encode(output).size(), std::byte{0x55});
  return outputs;
}

TEST(Reference, ComputesTheWorkedExamples) {
  for (const Example& example : AllExamples()) {
    SCOPED_TRACE(testing::Message() << example);
    const ExampleGraph graph(example);
    Request request({}, Room(example));
    ASSERT_EQ(request.Run(*Prepare(graph)), absl::OkStatus());
    for (size_t i = 0; i < example.outputs.size(); ++i) {
      const Type type = example.outputs[i].type;
      const double tolerance = type == Type::kFloat32 ? 1e-6 : type == Type::kFloat16 ? 1e-3 : 0;
      EXPECT_THAT(Decode(type, request.output(i)),
                  testing::Pointwise(testing::DoubleNear(tolerance),
                                     Decode(type, Encode(example.outputs[i]))));
    }
  }
}

TEST(Reference, TakesEveryOperationButControlFlow) {
  for (const Definition* definition : AllDefinitions()) {
    const ExampleGraph graph(
        Declare(*definition, definition->signature, definition->types[0].type));
    EXPECT_EQ(MakeDevice()->Check(graph.operation()).ok(), definition->infer != nullptr)
        << definition->id.name;
  }
}

TEST(Reference, RefusesValuesThatAreOutOfRange) {
  const Value table = F32({2, 1});
  const Value one = F32({1, 1});
  const Value image = F32({1, 1, 1, 1});
  const std::pair<Example, std::string> cases[] = {
      {{ANEURALNETWORKS_GATHER, {table, 0, List({2})}, {one}},
       "index 2 is outside axis 0 of shape [2, 1]"},
      {{ANEURALNETWORKS_EMBEDDING_LOOKUP, {List({-1}), table}, {one}},
       "index -1 is outside axis 0 of shape [2, 1]"},
      {{ANEURALNETWORKS_HASHTABLE_LOOKUP, {List({1}), List({2, 1}), table}, {one, U8({1}, {}, 1)}},
       "the keys are not in ascending order"},
      {{ANEURALNETWORKS_ROI_ALIGN,
        {image, F32({1, 4}), List({1}), 1, 1, 1.0, 1.0, 0, 0, false},
        {image}},
       "box 0 is in image 1, but there are 1"},
      {{ANEURALNETWORKS_ROI_POOLING,
        {image, F32({1, 4}, {0, 0, 1e9, 0}), List({0}), 1, 1, 1.0, 1.0, false},
        {image}},
       "box 0 is not a part of the feature map"},
      {{ExtensionCode(NNSL_GATHER_ND), {table, List({0, 1})}, {F32({1})}},
       "coordinate 1 is outside axis 1 of shape [2, 1]"},
      {{ExtensionCode(NNSL_CAST), {I64({1}, {0x1p31})}, {I32({1})}},
       "2147483648 does not fit TENSOR_INT32"},
      {{ExtensionCode(NNSL_BINARY), {List({1}), List({0}), NNSL_FUNCTION_DIVIDE}, {I32({1})}},
       "1 is divided by zero"},
      {{ExtensionCode(NNSL_CUMSUM), {List({2e9, 2e9}), 0, false, false}, {I32({2})}},
       "the result for 2000000000 and 2000000000 does not fit TENSOR_INT32"},
      {{ExtensionCode(NNSL_REDUCE),
        {I64({2}, {0x1p32, 0x1p31}), List({0}), false, NNSL_FUNCTION_MULTIPLY},
        {I64({1})}},
       "the result for 4294967296 and 2147483648 does not fit TENSOR_INT64"},
  };
  for (const auto& [example, reason] : cases) {
    const ExampleGraph graph(example);
    EXPECT_EQ(Request({}, Room(example)).Run(*Prepare(graph)).message(),
              OperationName(example.code) + " (operation 7): " + reason);
  }
}

TEST(Reference, ReportsShapesThatDependOnTheData) {
  Example example =
      *std::ranges::find(AllExamples(), ANEURALNETWORKS_BOX_WITH_NMS_LIMIT, &Example::code);
  Request roomy({}, Room(example));
  Request cramped({}, Tensors(example.outputs.size(), Bytes(4)));
  const Values expected = example.outputs;
  for (Value& output : example.outputs) output.shape[0] = kUnknown;
  const ExampleGraph graph(example);
  EXPECT_EQ(roomy.Run(*Prepare(graph)), absl::OkStatus());
  EXPECT_EQ(ToResultCode(cramped.Run(*Prepare(graph))), ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(roomy.reported_shape(i), expected[i].shape);
    EXPECT_EQ(cramped.reported_shape(i), expected[i].shape);
  }
}

// Changes one extent or one element of an input to something awkward.
void Disturb(Example& example, std::mt19937& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kIntegers[] = {0, 1, 2, 3, -1, -2, 7, 65536, 2147483647, -2147483648.0};
  constexpr double kReals[] = {
      0, -1, 0.3, 5, 1e-30, 1e30, kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()};
  Value& input = example.inputs[random() % example.inputs.size()];
  if (input.omitted) return;
  if (input.shape.rank > 0 && random() % 3 == 0) {
    input.shape[static_cast<int>(random() % input.shape.rank)] = static_cast<int32_t>(random() % 4);
  } else if (input.shape.count() > 0 && InfoOf(input.type).encoding <= Encoding::kInteger) {
    input.elements.resize(input.shape.count());
    input.elements[random() % input.elements.size()] =
        IsFloat(input.type) ? kReals[random() % std::size(kReals)]
                            : kIntegers[random() % std::size(kIntegers)];
  }
}

// Whatever InferShapes lets through runs to an end, and writes nothing past an output.
// Under a sanitizer this also shows that nothing is read out of bounds.
TEST(Reference, SurvivesDisturbedExamples) {
  constexpr int kRounds = 40;
  constexpr int64_t kLargest = 4096;
  constexpr size_t kGuard = 16;
  std::mt19937 random(1);  // NOLINT(cert-msc*): the test must repeat.
  int completed = 0;
  for (size_t trial = 0; trial < kRounds * AllExamples().size(); ++trial) {
    Example example = AllExamples()[trial % AllExamples().size()];
    for (auto changes = 1 + random() % 3; changes > 0; --changes) Disturb(example, random);
    std::vector<Shape> shapes(example.outputs.size());
    if (const ExampleGraph graph(example);
        !Validate(graph.operation()).ok() || !InferShapes(graph.operation(), shapes).ok())
      continue;
    if (!shapes[0].is_known() || shapes[0].count() > kLargest) continue;
    Tensors room;
    for (size_t i = 0; i < shapes.size(); ++i) {
      example.outputs[i].shape = shapes[i];
      room.emplace_back(Encode(example.outputs[i]).size() + kGuard, std::byte{0x55});
    }
    const ExampleGraph graph(example);
    Request request({}, room);
    completed += request.Run(*Prepare(graph)).ok() ? 1 : 0;
    for (size_t i = 0; i < shapes.size(); ++i) {
      ASSERT_EQ(Bytes(request.output(i).end() - kGuard, request.output(i).end()),
                Bytes(kGuard, std::byte{0x55}))
          << example;
    }
  }
  EXPECT_GT(completed, AllExamples().size() * kRounds / 4);
}

// x + 1 + 1 + ..., on tensors of `width` elements.
class Chain {
 public:
  Chain(int length, int32_t width) : width_(width) {
    uint32_t last = graph_.AddOperand(F32({width}), NNSL_INPUT);
    const uint32_t one = graph_.AddOperand(F32({1}, {1}), NNSL_CONSTANT);
    const uint32_t none = graph_.AddOperand(0, NNSL_CONSTANT);
    for (int i = 1; i <= length; ++i) {
      const uint32_t next =
          graph_.AddOperand(F32({width}), i == length ? NNSL_OUTPUT : NNSL_TEMPORARY);
      graph_.AddOperation(ANEURALNETWORKS_ADD, {last, one, none}, {next});
      last = next;
    }
    program_ = Prepare(graph_);
  }

  Request From(double first) const {
    return {{Encode(F32({width_}, {first}))}, {Encode(F32({width_}))}};
  }
  sdk::Program& program() const { return *program_; }

 private:
  int32_t width_;
  ExampleGraph graph_;
  std::unique_ptr<sdk::Program> program_;
};

TEST(Reference, RunsOneProgramOnSeveralThreads) {
  const Chain chain(20, 64);
  std::vector<std::jthread> threads;
  for (const double first : {100, 200, 300, 400}) {
    threads.emplace_back([&, first] {
      for (int i = 0; i < 50; ++i) {
        Request request = chain.From(first);
        ASSERT_EQ(request.Run(chain.program()), absl::OkStatus());
        ASSERT_EQ(Decode(Type::kFloat32, request.output(0))[0], first + 20);
      }
    });
  }
}

TEST(Reference, GivesUpAtTheDeadline) {
  const Chain chain(1, 1);
  EXPECT_EQ(ToResultCode(chain.From(0).Run(chain.program(), 1)),
            ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT);
}

TEST(Reference, AllocatesNothingForOneAddition) {
  const Chain chain(1, 4);
  Request request = chain.From(0);
  const int64_t before = allocations;
  EXPECT_TRUE(request.Run(chain.program()).ok());
  EXPECT_EQ(allocations, before);
}

TEST(Reference, KeepsOnlyLiveTemporaries) {
  constexpr int32_t kWidth = 4096;
  const Chain chain(50, kWidth);
  Request request = chain.From(0);
  live_bytes = peak_bytes = 0;
  EXPECT_TRUE(request.Run(chain.program()).ok());
  EXPECT_EQ(peak_bytes / (kWidth * sizeof(float)), 2);
}

}  // namespace
}  // namespace nnsl::reference

void* operator new(size_t size) {
  void* memory = malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  ++allocations;
  live_bytes += static_cast<int64_t>(malloc_usable_size(memory));
  peak_bytes = std::max(peak_bytes, live_bytes);
  return memory;
}
void* operator new[](size_t size) { return operator new(size); }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return malloc(size); }

void operator delete(void* memory) noexcept {
  live_bytes -= static_cast<int64_t>(malloc_usable_size(memory));
  free(memory);
}
void operator delete(void* memory, size_t) noexcept { operator delete(memory); }
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, size_t) noexcept { operator delete(memory); }
