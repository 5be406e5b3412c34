#include "hal/sdk/compiler/memory_plan.h"

#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace nnsl::ir {
namespace {

TensorId AddNode(Graph& graph, const decltype(Node::kind)& kind, std::vector<TensorId> inputs,
                 int32_t elements) {
  const TensorId output = graph.Add({.shape = {elements}});
  graph.nodes.push_back({.kind = kind, .inputs = std::move(inputs), .outputs = {output}});
  return output;
}

Graph WithInput(int32_t elements) {
  Graph graph;
  graph.inputs.push_back(graph.Add({.shape = {elements}}));
  return graph;
}

TEST(PlanMemoryTest, AChainNeedsRoomForTwo) {
  Graph graph = WithInput(16);
  TensorId last = 0;
  for (int i = 0; i < 1000; ++i) last = AddNode(graph, Elementwise{}, {last}, 16);
  graph.outputs.push_back(last);
  const MemoryPlan plan = PlanMemory(graph);
  EXPECT_EQ(plan.arena_bytes, 128);
  EXPECT_EQ(PlanMemory(graph, {.margin = 64}).arena_bytes, 256);
  EXPECT_EQ(plan.places[0].space, Place::kInput);
  EXPECT_EQ(plan.places[last].space, Place::kOutput);
}

TEST(PlanMemoryTest, WhatIsReshapedIntoAnOutputIsWrittenThere) {
  Graph graph = WithInput(4);
  const TensorId result = AddNode(graph, Elementwise{}, {AddNode(graph, Reshape{}, {0}, 4)}, 4);
  graph.outputs.push_back(AddNode(graph, Reshape{}, {result}, 4));
  const MemoryPlan plan = PlanMemory(graph);
  EXPECT_EQ(plan.places[1].space, Place::kInput);
  EXPECT_EQ(plan.places[result].space, Place::kOutput);
  EXPECT_EQ(plan.arena_bytes, 0);
}

TEST(PlanMemoryTest, AWholeLivesFromItsFirstPartOn) {
  Graph graph = WithInput(16);
  const TensorId first = AddNode(graph, Elementwise{}, {0}, 16);
  const TensorId between = AddNode(graph, Elementwise{}, {0}, 16);
  const TensorId second = AddNode(graph, Elementwise{}, {between}, 16);
  const TensorId whole = AddNode(graph, Concatenate{}, {first, second}, 32);
  graph.outputs.push_back(AddNode(graph, Elementwise{}, {whole}, 32));
  const Nesting nestings[] = {{first, whole, 0}, {second, whole, 64}};
  const MemoryPlan plan = PlanMemory(graph, {.nestings = nestings});
  EXPECT_EQ(plan.places[second].offset, plan.places[whole].offset + 64);
  EXPECT_EQ(plan.places[between].offset, 128);
}

TEST(PlanMemoryTest, TensorsThatLiveAtOnceNeverOverlap) {
  for (int seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    Graph graph = WithInput(1);
    std::vector<uint32_t> times;
    std::vector<uint32_t> deaths(61);
    for (int id = 1; id <= 60; ++id) {
      times.push_back(times.empty() ? 0 : times.back() + random() % 2);
      const std::vector<TensorId> inputs = {static_cast<TensorId>(random() % id), id - 1};
      AddNode(graph, Elementwise{}, inputs, static_cast<int32_t>(1 + random() % 500));
      deaths[id] = deaths[inputs[0]] = deaths[inputs[1]] = times.back();
    }
    graph.outputs.push_back(60);
    const MemoryPlan plan = PlanMemory(graph, {.alignment = 32, .times = times});
    const auto end = [&](int id) { return plan.places[id].offset + graph.tensors[id].bytes(); };
    for (int later = 1; later < 60; ++later) {
      EXPECT_EQ(plan.places[later].offset % 32, 0);
      EXPECT_LE(end(later), plan.arena_bytes);
      for (int earlier = 1; earlier < later; ++earlier) {
        EXPECT_TRUE(deaths[earlier] < times[later - 1] ||
                    end(earlier) <= plan.places[later].offset ||
                    end(later) <= plan.places[earlier].offset)
            << "seed " << seed << ": " << earlier << " and " << later;
      }
    }
  }
}

}  // namespace
}  // namespace nnsl::ir
