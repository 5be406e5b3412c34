// A sparse tensor is a tree with one level for each axis, and one for each axis of its blocks. The
// stored elements are the leaves, in order.
#include "clients/tflite/file/sparsity.h"

#include <algorithm>
#include <vector>

#include "clients/tflite/error.h"

namespace nnsl::tflite {
namespace {

template <typename... Pieces>
void RequireSound(bool condition, const Pieces&... pieces) {
  Require(condition, "the sparse encoding is corrupt: ", pieces...);
}

template <typename Table>
Integers ReadIndices(const void* table) {
  const auto& values = ListOf(static_cast<const Table*>(table)->values());
  return {values.begin(), values.end()};
}

Integers ReadIndices(schema::IndexVector kind, const void* table) {
  if (table == nullptr) return {};
  switch (kind) {
    case schema::IndexVector::Int32Vector:
      return ReadIndices<schema::Int32Vector>(table);
    case schema::IndexVector::Uint16Vector:
      return ReadIndices<schema::Uint16Vector>(table);
    case schema::IndexVector::Uint8Vector:
      return ReadIndices<schema::Uint8Vector>(table);
    default:
      return {};
  }
}

struct Level {
  int64_t extent = 0;
  int64_t stride = 0;  // Of its index in the dense tensor, in elements.
  bool compressed = false;
  // If compressed, the children of node n are numbered from segments[n] to segments[n + 1].
  Integers segments;
  Integers indices;
};

std::vector<Level> ReadLevels(const schema::Sparsity& sparsity, const Shape& shape) {
  const auto& order = ListOf(sparsity.traversal_order());
  const auto& block_map = ListOf(sparsity.block_map());
  const auto& stored = ListOf(sparsity.levels());
  const int64_t rank = shape.rank();
  RequireSound(block_map.size() <= shape.size() && order.size() == stored.size() &&
                   order.size() == shape.size() + block_map.size(),
               order.size(), " levels for rank ", rank);

  // From the leaves up, each level takes its share of what is left of its axis.
  std::vector<Level> levels(order.size());
  Shape left = shape;
  for (int64_t i = std::ssize(levels) - 1; i >= 0; --i) {
    const schema::SparseLevel& source = *stored.Get(i);
    const bool in_block = order.Get(i) >= rank;
    RequireSound(std::cmp_less(order.Get(i), order.size()), "no axis ", order.Get(i));
    const int64_t axis = in_block ? block_map.Get(order.Get(i) - rank) : order.Get(i);
    RequireSound(axis >= 0 && axis < rank, "no axis ", axis);

    Level& level = levels[i];
    level.extent = in_block ? source.dense_size() : left[axis];
    RequireSound(level.extent > 0 && left[axis] % level.extent == 0, "blocks of ", level.extent,
                 " do not tile ", shape);
    level.stride = shape[axis] / left[axis] * shape.Product(axis + 1, rank);
    left[axis] /= level.extent;
    level.compressed = source.compressed();
    level.segments = ReadIndices(source.segments_type(), source.segments());
    level.indices = ReadIndices(source.indices_type(), source.indices());
  }
  return levels;
}

// Calls leaf(number, dense position) for each leaf below a node of the level before `levels`.
template <typename Leaf>
void VisitLeaves(std::span<const Level> levels, int64_t node, int64_t position, const Leaf& leaf) {
  if (levels.empty()) return leaf(node, position);
  const Level& level = levels.front();
  int64_t first = node * level.extent;
  int64_t last = first + level.extent;
  if (level.compressed) {
    RequireSound(node + 1 < std::ssize(level.segments), "too few segments");
    first = level.segments[node];
    last = level.segments[node + 1];
    RequireSound(0 <= first && first <= last && last <= std::ssize(level.indices), "bad segment");
  }
  for (int64_t child = first; child < last; ++child) {
    const int64_t index = level.compressed ? level.indices[child] : child - first;
    RequireSound(index >= 0 && index < level.extent, "index ", index, " of ", level.extent);
    VisitLeaves(levels.subspan(1), child, position + index * level.stride, leaf);
  }
}

}  // namespace

void Densify(const schema::Sparsity& sparsity, const TensorType& type, Bytes stored,
             std::span<std::byte> dense) {
  if (dense.empty()) return;
  const int64_t size = type.format.element_size();
  VisitLeaves(ReadLevels(sparsity, type.shape), 0, 0, [&](int64_t leaf, int64_t position) {
    RequireSound(leaf < std::ssize(stored) / size, "too few values");
    std::copy_n(&stored[leaf * size], size, &dense[position * size]);
  });
}

}  // namespace nnsl::tflite
