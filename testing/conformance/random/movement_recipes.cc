// Operations that rearrange, pad or look up values.
#include <algorithm>
#include <vector>

#include "testing/conformance/random/layers.h"
#include "testing/conformance/random/recipe.h"

namespace nnsl::conformance {
namespace {

using Numbers = std::vector<int32_t>;

Shape SmallImage(Dice& dice) {
  return {dice.Between(1, 2), dice.Between(1, 5), dice.Between(1, 5), dice.Between(1, 19)};
}

// Applies an operation on an NHWC image whose last operand is an optional layout.
void ApplyToImage(CaseBuilder& b, int32_t code, const Shape& image, const Ids& parameters) {
  const bool nchw = b.dice().Chance(0.3);
  Ids inputs = {b.Input(InLayout(image, nchw))};
  inputs.insert(inputs.end(), parameters.begin(), parameters.end());
  if (nchw || b.dice().Chance(0.5)) inputs.push_back(b.Bool(nchw));
  b.Apply(code, inputs);
}

void DepthToSpace(CaseBuilder& b, int32_t code) {
  const int block = b.dice().Between(1, 3);
  Shape image = SmallImage(b.dice());
  image[3] *= block * block;
  ApplyToImage(b, code, image, {b.Int(block)});
}

void SpaceToDepth(CaseBuilder& b, int32_t code) {
  const int block = b.dice().Between(1, 3);
  Shape image = SmallImage(b.dice());
  for (const int axis : {1, 2}) image[axis] *= block;
  ApplyToImage(b, code, image, {b.Int(block)});
}

void BatchToSpace(CaseBuilder& b, int32_t code) {
  const Numbers block = {b.dice().Between(1, 3), b.dice().Between(1, 3)};
  Shape image = SmallImage(b.dice());
  image[0] *= block[0] * block[1];
  ApplyToImage(b, code, image, {b.Ints(block)});
}

void SpaceToBatch(CaseBuilder& b, int32_t code) {
  const Numbers block = {b.dice().Between(1, 3), b.dice().Between(1, 3)};
  const Shape image = SmallImage(b.dice());
  Numbers paddings;
  for (const int i : {0, 1}) {
    const int before = b.dice().Between(0, 2);
    const int remainder = (image[i + 1] + before) % block[i];
    paddings.insert(paddings.end(), {before, (block[i] - remainder) % block[i]});
  }
  ApplyToImage(b, code, image, {b.Ints(block), b.Ints({2, 2}, paddings)});
}

void Concatenation(CaseBuilder& b, int32_t) {
  Shape shape = AnyShape(b.dice(), 1, 4);
  const int axis = b.dice().Between(0, shape.rank - 1);
  const int longest = shape[axis] + 2;
  const Range range = b.AnyRange();
  const bool alike = b.dice().Chance(0.6);
  Ids parts(b.dice().Between(2, 5));
  for (Id& part : parts) {
    shape[axis] = b.dice().Between(1, longest);
    const bool is_constant = &part != parts.data() && b.dice().Chance(0.2);
    part =
        b.Input(shape, alike ? range : b.AnyRange(), is_constant ? Role::kWeights : Role::kInput);
  }
  Concatenate(b, parts, axis);
}

void Pack(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  const Range range = b.AnyRange();
  Ids inputs = {b.Int(b.dice().Between(0, shape.rank))};
  for (int count = b.dice().Between(1, 4); count > 0; --count) {
    inputs.push_back(b.Input(shape, range));
  }
  b.Apply(code, inputs, b.format(inputs[1]));
}

void Split(CaseBuilder& b, int32_t code) {
  Shape shape = AnyShape(b.dice(), 1, 5);
  const int axis = AnyAxis(b.dice(), shape.rank);
  const int parts = b.dice().Between(1, 4);
  shape[FromFront(axis, shape.rank)] *= parts;
  const Id x = b.Input(shape);
  b.ApplyMany(code, {x, b.Int(axis), b.Int(parts)}, std::vector(parts, b.format(x)));
}

void AnyReshape(CaseBuilder& b, int32_t) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  Shape target;
  for (const int axis : b.dice().Permutation(shape.rank)) {
    if (target.rank > 0 && b.dice().Chance(0.4)) {
      target[target.rank - 1] *= shape[axis];
    } else {
      target.push_back(shape[axis]);
    }
  }
  if (target.rank < 4 && b.dice().Chance(0.3)) target.push_back(1);
  if (b.dice().Chance(0.3)) target[b.dice().Between(0, target.rank - 1)] = -1;
  Reshape(b, b.Input(shape), target);
}

void Squeeze(CaseBuilder& b, int32_t code) {
  Shape shape = AnyShape(b.dice(), 1, 4);
  Numbers axes = b.dice().Permutation(shape.rank);
  axes.resize(b.dice().Between(1, shape.rank));
  for (const int axis : axes) shape[axis] = 1;
  b.Apply(code, {b.Input(shape), b.dice().Chance(0.7) ? b.Ints(axes) : b.Omitted({Type::kInt32})});
}

void ExpandDims(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  b.Apply(code, {b.Input(shape), b.Int(AnyAxis(b.dice(), shape.rank + 1))});
}

void AnyTranspose(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 2, 4);
  const Id x = b.Input(shape);
  if (shape.rank == 2 && b.dice().Chance(0.3)) {
    b.Apply(code, {x, b.Omitted({Type::kInt32})});
  } else {
    Transpose(b, x, b.dice().Permutation(shape.rank));
  }
}

void Pad(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  const bool mirrors = code == ANEURALNETWORKS_MIRROR_PAD;
  const int repeats_edge = b.dice().Between(0, 1);
  Numbers paddings;
  for (int i = 0; i < 2 * shape.rank; ++i) {
    const int most = mirrors ? std::min(shape[i / 2] - 1 + repeats_edge, 3) : 3;
    paddings.push_back(b.dice().Chance(0.4) ? 0 : b.dice().Between(0, most));
  }
  Ids inputs = {b.Input(shape), b.Ints({shape.rank, 2}, paddings)};
  if (mirrors) inputs.push_back(b.Int(repeats_edge));
  if (code == ANEURALNETWORKS_PAD_V2) {
    const TypeInfo& info = InfoOf(b.type());
    inputs.push_back(b.quantized() ? b.Int(b.dice().Between(info.lowest, info.highest))
                                   : b.Real(b.dice().Real(-3, 3)));
  }
  b.Apply(code, inputs);
}

void Slice(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 5);
  Numbers begins;
  Numbers sizes;
  for (const int extent : shape) {
    begins.push_back(b.dice().Between(0, extent / 2));
    sizes.push_back(b.dice().Chance(0.3) ? -1 : b.dice().Between(1, extent - begins.back()));
  }
  b.Apply(code, {b.Input(shape), b.Ints(begins), b.Ints(sizes)});
}

void StridedSlice(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const Shape shape = AnyShape(dice, 1, 4);
  Numbers begins;
  Numbers ends;
  Numbers strides;
  int begin_mask = 0;
  int end_mask = 0;
  int shrink_mask = 0;
  for (int axis = 0; axis < shape.rank; ++axis) {
    const int extent = shape[axis];
    const int low = dice.Between(0, extent / 2);
    if (dice.Chance(0.15)) {
      shrink_mask |= 1 << axis;
      begins.push_back(low);
      ends.push_back(low + 1);
      strides.push_back(1);
      continue;
    }
    const int high = dice.Between(extent / 2, extent - 1);
    strides.push_back(dice.Pick({1, 1, 1, 2, 3, -1, -2}));
    const bool forwards = strides.back() > 0;
    // A negative position counts from the end, so -extent - 1 lies before the first element.
    begins.push_back((forwards ? low : high) - dice.Pick({0, 0, extent}));
    ends.push_back(forwards ? high + 1 : low - 1 - extent);
    if (dice.Chance(0.2)) begin_mask |= 1 << axis;
    if (dice.Chance(0.2)) end_mask |= 1 << axis;
  }
  b.Apply(code, {b.Input(shape), b.Ints(begins), b.Ints(ends), b.Ints(strides), b.Int(begin_mask),
                 b.Int(end_mask), b.Int(shrink_mask)});
}

void Tile(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  Numbers multiples(shape.rank);
  for (int32_t& multiple : multiples) multiple = b.dice().Pick({1, 1, 2, 3});
  b.Apply(code, {b.Input(shape), b.Ints(multiples)});
}

void Reverse(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 6);
  b.Apply(code, {b.Input(shape), b.Ints(Numbers{b.dice().Between(0, shape.rank - 1)})});
}

void ChannelShuffle(CaseBuilder& b, int32_t code) {
  Shape shape = AnyShape(b.dice(), 1, 4);
  const int axis = AnyAxis(b.dice(), shape.rank);
  const int groups = b.dice().Between(1, 4);
  shape[FromFront(axis, shape.rank)] *= groups;
  b.Apply(code, {b.Input(shape), b.Int(groups), b.Int(axis)});
}

Id Indices(CaseBuilder& b, const Shape& shape, int limit) {
  return b.Random({Type::kInt32}, shape, {-0.49, limit - 0.51},
                  b.dice().Chance(0.7) ? Role::kInput : Role::kWeights);
}

void Gather(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 1, 4);
  const int axis = AnyAxis(b.dice(), shape.rank);
  Shape picks = {b.dice().Between(1, 7)};
  if (b.dice().Chance(0.3)) picks.push_back(b.dice().Between(1, 3));
  b.Apply(code,
          {b.Input(shape), b.Int(axis), Indices(b, picks, shape[FromFront(axis, shape.rank)])});
}

void EmbeddingLookup(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 2, 4);
  const Ids inputs = {Indices(b, {b.dice().Between(1, 9)}, shape[0]),
                      b.Input(shape, Role::kWeights)};
  b.Apply(code, inputs, b.format(inputs[1]));
}

void HashtableLookup(CaseBuilder& b, int32_t code) {
  const Shape shape = AnyShape(b.dice(), 2, 3);
  Numbers keys(shape[0]);
  int key = -1;
  for (int32_t& next : keys) next = key += b.dice().Between(1, 3);
  const Ids inputs = {Indices(b, {b.dice().Between(1, 9)}, key + 2), b.Ints(keys),
                      b.Input(shape, Role::kWeights)};
  b.ApplyMany(code, inputs, {b.format(inputs[2]), {Type::kUint8, 1}});
}

void LshProjection(CaseBuilder& b, int32_t code) {
  Dice& dice = b.dice();
  const Format real = {b.type() == Type::kFloat16 ? Type::kFloat16 : Type::kFloat32};
  const Shape shape = {dice.Between(1, 6), dice.Between(1, 4)};
  const Id seeds =
      b.Random(real, {dice.Between(1, 5), dice.Between(2, 8)}, {-1, 1}, Role::kWeights);
  const Id x = b.Input(shape);
  const Id weights =
      dice.Chance(0.5) ? b.Random(real, {shape[0]}, {0.1, 1}, Role::kWeights) : b.Omitted(real);
  b.Apply(code, {seeds, x, weights, b.Int(dice.Between(1, 3))}, {Type::kInt32});
}

void Rank(CaseBuilder& b, int32_t code) {
  b.Apply(code, {b.Input(AnyShape(b.dice(), 1, 6))}, {Type::kInt32Scalar});
}

constexpr Type kTableTypes[] = {Type::kFloat32, Type::kInt32, Type::kUint8};
constexpr Type kHashableTypes[] = {Type::kFloat32, Type::kInt32, Type::kUint8, Type::kFloat16};
constexpr Type kTensorTypes[] = {Type::kFloat32, Type::kInt8,   Type::kUint8,
                                 Type::kFloat16, Type::kInt32,  Type::kBool,
                                 Type::kInt16,   Type::kUint16, Type::kInt8Symmetric};

constexpr OperationRecipe kMovementRecipes[] = {
    {ANEURALNETWORKS_DEPTH_TO_SPACE, kReals, DepthToSpace},
    {ANEURALNETWORKS_SPACE_TO_DEPTH, kReals, SpaceToDepth},
    {ANEURALNETWORKS_BATCH_TO_SPACE_ND, kReals, BatchToSpace},
    {ANEURALNETWORKS_SPACE_TO_BATCH_ND, kReals, SpaceToBatch},
    {ANEURALNETWORKS_CONCATENATION, kReals, Concatenation, 2},
    {ANEURALNETWORKS_PACK, kNumbers, Pack},
    {ANEURALNETWORKS_SPLIT, kNumbers, Split},
    {ANEURALNETWORKS_RESHAPE, kNumbers, AnyReshape},
    {ANEURALNETWORKS_SQUEEZE, kReals, Squeeze},
    {ANEURALNETWORKS_EXPAND_DIMS, kNumbers, ExpandDims},
    {ANEURALNETWORKS_TRANSPOSE, kReals, AnyTranspose, 2},
    {ANEURALNETWORKS_PAD, kReals, Pad},
    {ANEURALNETWORKS_PAD_V2, kReals, Pad},
    {ANEURALNETWORKS_MIRROR_PAD, kNumbers, Pad},
    {ANEURALNETWORKS_SLICE, kNumbers, Slice},
    {ANEURALNETWORKS_STRIDED_SLICE, kReals, StridedSlice},
    {ANEURALNETWORKS_TILE, kNumbers, Tile},
    {ANEURALNETWORKS_REVERSE, kNumbers, Reverse},
    {ANEURALNETWORKS_CHANNEL_SHUFFLE, kReals, ChannelShuffle},
    {ANEURALNETWORKS_GATHER, kNumbers, Gather},
    {ANEURALNETWORKS_EMBEDDING_LOOKUP, kNumbers, EmbeddingLookup},
    {ANEURALNETWORKS_HASHTABLE_LOOKUP, kTableTypes, HashtableLookup},
    {ANEURALNETWORKS_LSH_PROJECTION, kHashableTypes, LshProjection},
    {ANEURALNETWORKS_RANK, kTensorTypes, Rank},
};

}  // namespace

std::span<const OperationRecipe> MovementRecipes() { return kMovementRecipes; }

}  // namespace nnsl::conformance
