#include "hal/sdk/compiler/memory_plan.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <set>
#include <utility>

namespace nnsl::ir {
namespace {

// Best-fit allocation of offsets, in logarithmic time.
class Arena {
 public:
  size_t size() const { return size_; }

  size_t Allocate(size_t bytes) {
    size_t offset = size_;
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [length, start] = *fit;
      offset = start;
      Remove(start, length);
      if (length > bytes) Insert(start + bytes, length - bytes);
    } else if (!by_offset_.empty()) {
      // A gap at the very end only needs to grow.
      if (const auto [start, length] = *by_offset_.rbegin(); start + length == size_) {
        offset = start;
        Remove(start, length);
      }
    }
    size_ = std::max(size_, offset + bytes);
    return offset;
  }

  void Free(size_t offset, size_t bytes) {
    if (const auto next = by_offset_.find(offset + bytes); next != by_offset_.end()) {
      bytes += next->second;
      Remove(next->first, next->second);
    }
    if (const auto next = by_offset_.lower_bound(offset); next != by_offset_.begin()) {
      if (const auto [start, length] = *std::prev(next); start + length == offset) {
        Remove(start, length);
        offset = start;
        bytes += length;
      }
    }
    Insert(offset, bytes);
  }

 private:
  void Insert(size_t offset, size_t length) {
    by_offset_.emplace(offset, length);
    by_size_.emplace(length, offset);
  }
  void Remove(size_t offset, size_t length) {
    by_size_.erase({length, offset});
    by_offset_.erase(offset);
  }

  size_t size_ = 0;
  std::map<size_t, size_t> by_offset_;           // The gaps, as offset and length.
  std::set<std::pair<size_t, size_t>> by_size_;  // The same, as length and offset.
};

// The tensor whose memory holds another, and where.
struct Root {
  TensorId tensor;
  size_t offset = 0;
};

std::vector<Root> FindRoots(const Graph& graph, std::span<const Nesting> nestings) {
  std::vector<Root> roots(graph.tensors.size());
  for (TensorId id = 0; id < std::ssize(roots); ++id) roots[id].tensor = id;
  for (const Node& node : graph.nodes) {
    if (node.is<Reshape>()) roots[node.output()] = roots[node.inputs[0]];
  }
  for (const Nesting& nesting : nestings) roots[nesting.part] = {nesting.whole, nesting.offset};
  for (Root& root : roots) {
    while (roots[root.tensor].tensor != root.tensor) {
      root = {roots[root.tensor].tensor, roots[root.tensor].offset + root.offset};
    }
  }
  return roots;
}

struct Lifetime {
  TensorId tensor;
  uint32_t first = std::numeric_limits<uint32_t>::max();
  uint32_t last = 0;
};

// The lifetimes of the roots that have no place yet.
std::vector<Lifetime> FindLifetimes(const Graph& graph, const MemoryOptions& options,
                                    std::span<const Root> roots, std::span<const Place> places) {
  std::vector<Lifetime> lifetimes(graph.tensors.size());
  for (uint32_t position = 0; position < graph.nodes.size(); ++position) {
    const uint32_t time = options.times.empty() ? position : options.times[position];
    for (const auto* list : {&graph.nodes[position].inputs, &graph.nodes[position].outputs}) {
      for (const TensorId id : *list) {
        Lifetime& lifetime = lifetimes[roots[id].tensor];
        lifetime = {roots[id].tensor, std::min(lifetime.first, time), time};
      }
    }
  }
  for (const TensorId id : options.unplaced) lifetimes[id] = {};
  std::erase_if(lifetimes, [&](const Lifetime& lifetime) {
    return lifetime.first > lifetime.last || places[lifetime.tensor].space != Place::kNowhere;
  });
  return lifetimes;
}

// The places of the roots that the graph does not own.
std::vector<Place> FindGivenPlaces(const Graph& graph, std::span<const Root> roots) {
  std::vector<Place> places(graph.tensors.size());
  for (uint32_t id = 0; id < places.size(); ++id) {
    if (graph.tensors[id].is_constant()) places[id] = {Place::kConstant, id};
  }
  for (uint32_t i = 0; i < graph.inputs.size(); ++i) places[graph.inputs[i]] = {Place::kInput, i};
  for (uint32_t i = 0; i < graph.outputs.size(); ++i) {
    places[roots[graph.outputs[i]].tensor] = {Place::kOutput, i};
  }
  return places;
}

}  // namespace

std::vector<bool> FindArenaTensors(const Graph& graph) {
  const std::vector<Root> roots = FindRoots(graph, {});
  const std::vector<Place> places = FindGivenPlaces(graph, roots);
  std::vector<bool> in_arena(roots.size());
  for (size_t id = 0; id < roots.size(); ++id) {
    in_arena[id] = places[roots[id].tensor].space == Place::kNowhere;
  }
  return in_arena;
}

MemoryPlan PlanMemory(const Graph& graph, const MemoryOptions& options) {
  const std::vector<Root> roots = FindRoots(graph, options.nestings);
  std::vector<Place> places = FindGivenPlaces(graph, roots);
  std::vector<Lifetime> births = FindLifetimes(graph, options, roots, places);
  std::vector<Lifetime> deaths = births;
  std::ranges::stable_sort(births, {}, &Lifetime::first);
  std::ranges::stable_sort(deaths, {}, &Lifetime::last);
  const auto bytes = [&](const Lifetime& lifetime) {
    const size_t needed = graph.tensors[lifetime.tensor].bytes() + options.margin;
    const size_t units = (needed + options.alignment - 1) / options.alignment;
    return std::max<size_t>(units, 1) * options.alignment;
  };
  Arena arena;
  auto death = deaths.begin();
  for (const Lifetime& birth : births) {
    for (; death->last < birth.first; ++death)
      arena.Free(places[death->tensor].offset, bytes(*death));
    places[birth.tensor] = {Place::kArena, 0, arena.Allocate(bytes(birth))};
  }

  for (size_t id = 0; id < places.size(); ++id) {
    places[id] = places[roots[id].tensor];
    places[id].offset += roots[id].offset;
  }
  return {.places = std::move(places), .arena_bytes = arena.size()};
}

}  // namespace nnsl::ir
