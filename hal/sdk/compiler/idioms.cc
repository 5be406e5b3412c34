// Rules that recognise one function in the several operations that converters spell it with.
#include <optional>
#include <utility>

#include "hal/sdk/compiler/rules.h"

namespace nnsl::ir {
namespace {

using enum Opcode;

// A value in the float32 arithmetic of a graph. It sees through the tensors between Elementwise
// nodes, so a pattern matches however the instructions are spread over nodes.
class Term {
 public:
  Term(const Editor& editor, TensorId tensor) : editor_(&editor), tensor_(tensor) {
    const Node* writer = editor.Writer(tensor);
    if (writer != nullptr && IsFloatArithmetic(editor, *writer)) Enter(*writer);
  }
  // The value that `node` computes, before it has been emitted.
  Term(const Editor& editor, const Node& node) : editor_(&editor), tensor_(node.output()) {
    if (IsFloatArithmetic(editor, node)) Enter(node);
  }

  // The tensor that holds it, or -1 inside an expression.
  TensorId tensor() const { return tensor_; }
  bool Is(Opcode opcode) const { return node_ != nullptr && instruction().opcode == opcode; }
  bool Holds(TensorId tensor) const { return tensor_ >= 0 && tensor_ == tensor; }
  const Instruction& instruction() const { return node_->expression.code[position_]; }
  Term a() const { return Argument(instruction().a); }
  Term b() const { return Argument(instruction().b); }

  // Whether it is `opcode` of two terms that satisfy `test` in either order.
  template <typename Test>
  bool IsEither(Opcode opcode, const Test& test) const {
    return Is(opcode) && (test(a(), b()) || test(b(), a()));
  }

  // The node that writes it, if that is a mean.
  const Node* AsMean() const {
    const Node* writer = tensor_ < 0 ? nullptr : editor_->Writer(tensor_);
    const Reduce* reduce = writer == nullptr ? nullptr : writer->as<Reduce>();
    return reduce != nullptr && reduce->kind == Reduce::kMean ? writer : nullptr;
  }

 private:
  static bool IsFloatArithmetic(const Editor& editor, const Node& node) {
    if (!node.is<Elementwise>() || editor.tensor(node.output()).type != Type::kFloat32)
      return false;
    for (const TensorId input : node.inputs) {
      if (editor.tensor(input).type != Type::kFloat32) return false;
    }
    return true;
  }

  void Enter(const Node& node) {
    node_ = &node;
    position_ = static_cast<int>(node.expression.code.size()) - 1;
  }

  Term Argument(int position) const {
    const Instruction& argument = node_->expression.code[position];
    if (argument.opcode == kLoad) return {*editor_, node_->inputs[argument.input]};
    Term inner = *this;
    inner.tensor_ = -1;
    inner.position_ = position;
    return inner;
  }

  const Editor* editor_;
  TensorId tensor_;
  const Node* node_ = nullptr;
  int position_ = 0;
};

// The statistics of a normalization of `input` along its last axes.
struct Moments {
  TensorId input = -1;
  TensorId mean = -1;
  Axes axes;
  float epsilon = 0;
};

// Whether a mean is over the last axes of its input and keeps them, with extent 1.
bool KeepsLastAxes(const Editor& editor, const Node& mean) {
  Shape kept = editor.tensor(mean.inputs[0]).shape;
  const Axes axes = mean.as<Reduce>()->axes;
  std::fill(kept.begin() + axes.first, kept.end(), 1);
  return axes.last == kept.rank && kept == editor.tensor(mean.output()).shape;
}

// Matches x - mean(x).
std::optional<Moments> MatchDeviation(const Editor& editor, const Term& term) {
  const Node* mean = term.Is(kSubtract) ? term.b().AsMean() : nullptr;
  if (mean == nullptr || !term.a().Holds(mean->inputs[0]) || !KeepsLastAxes(editor, *mean)) {
    return std::nullopt;
  }
  return Moments{mean->inputs[0], mean->output(), mean->as<Reduce>()->axes};
}

// Matches rsqrt(mean((x - mean(x))^2) + epsilon).
std::optional<Moments> MatchInverseDeviation(const Editor& editor, const Term& term) {
  std::optional<Moments> found;
  const auto variance_and_epsilon = [&](const Term& variance, const Term& epsilon) {
    const Node* mean = variance.AsMean();
    if (mean == nullptr || !epsilon.Is(kConstant) || !KeepsLastAxes(editor, *mean)) return false;
    const Term square(editor, mean->inputs[0]);
    if (!square.Is(kMultiply) || !square.a().Holds(square.b().tensor())) return false;
    found = MatchDeviation(editor, square.a());
    if (!found || found->axes.first != mean->as<Reduce>()->axes.first) return false;
    found->epsilon = epsilon.instruction().p;
    return true;
  };
  if (!term.Is(kRsqrt) || !term.a().IsEither(kAdd, variance_and_epsilon)) return std::nullopt;
  return found;
}

// Whether `term` is factor * `scale`, for a factor that satisfies `test`.
template <typename Test>
bool IsScaled(const Term& term, TensorId scale, const Test& test) {
  return term.IsEither(kMultiply, [&](const Term& factor, const Term& other) {
    return other.Holds(scale) && test(factor);
  });
}

// A layer normalization as converters write it: with s = gamma / deviation,
// x * s + (beta - mean * s), or the same with the mean negated first.
struct AffineNormalization {
  Moments moments;
  TensorId gamma = -1;
  TensorId beta = -1;
};

std::optional<AffineNormalization> MatchAffineNormalization(const Editor& editor, const Term& sum) {
  AffineNormalization found;
  const auto is_scale = [&](const Term& inverse, const Term& gamma) {
    const std::optional<Moments> moments = MatchInverseDeviation(editor, inverse);
    if (moments) found = {*moments, gamma.tensor()};
    return moments && found.gamma >= 0;
  };
  const auto is_mean = [&](const Term& term) { return term.Holds(found.moments.mean); };
  const auto is_negated_mean = [&](const Term& term) {
    return term.Is(kNegate) && is_mean(term.a());
  };
  const auto is_shift = [&](const Term& shift, TensorId scale) {
    if (shift.Is(kSubtract)) {
      found.beta = shift.a().tensor();
      return IsScaled(shift.b(), scale, is_mean);
    }
    return shift.IsEither(kAdd, [&](const Term& product, const Term& beta) {
      found.beta = beta.tensor();
      return IsScaled(product, scale, is_negated_mean);
    });
  };
  const bool matches = sum.IsEither(kAdd, [&](const Term& product, const Term& shift) {
    return product.IsEither(kMultiply, [&](const Term& x, const Term& scale) {
      return scale.IsEither(kMultiply, is_scale) && x.Holds(found.moments.input) &&
             is_shift(shift, scale.tensor());
    });
  });
  return matches && found.beta >= 0 ? std::optional(found) : std::nullopt;
}

// Matches (x - mean) / deviation.
std::optional<Moments> MatchPlainNormalization(const Editor& editor, const Term& product) {
  std::optional<Moments> found;
  const bool matches = product.IsEither(kMultiply, [&](const Term& centred, const Term& inverse) {
    found = MatchInverseDeviation(editor, inverse);
    const std::optional<Moments> deviation = MatchDeviation(editor, centred);
    return found && deviation && deviation->mean == found->mean;
  });
  return matches ? found : std::nullopt;
}

Node MakeNormalize(const Moments& moments, TensorId output) {
  return {.kind = Normalize{Normalize::kStandard, moments.axes, moments.epsilon},
          .inputs = {moments.input},
          .outputs = {output}};
}

}  // namespace

bool RecogniseSwish(Editor& editor, const Node& node) {
  TensorId input = -1;
  const bool matches = Term(editor, node).IsEither(kMultiply, [&](const Term& x, const Term& gate) {
    input = x.tensor();
    return gate.Is(kLogistic) && gate.a().Holds(input);
  });
  if (!matches) return false;
  Node swish = MakeConversion(input, node.output());
  swish.expression.Emit({.opcode = kSwish});
  editor.Emit(std::move(swish));
  return true;
}

bool RecogniseLayerNormalization(Editor& editor, const Node& node) {
  const Term root(editor, node);
  const Shape shape = editor.tensor(node.output()).shape;
  if (const auto moments = MatchPlainNormalization(editor, root)) {
    if (editor.tensor(moments->input).shape != shape) return false;
    editor.Emit(MakeNormalize(*moments, node.output()));
    return true;
  }
  const std::optional<AffineNormalization> found = MatchAffineNormalization(editor, root);
  if (!found || editor.tensor(found->moments.input).shape != shape) return false;
  const TensorId normalized = editor.graph().AddLike(node.output(), shape);
  editor.Emit(MakeNormalize(found->moments, normalized));
  Node affine = {.inputs = {normalized, found->gamma, found->beta}, .outputs = node.outputs};
  Expression& code = affine.expression;
  const int scaled = code.Emit({.opcode = kMultiply, .a = code.Load(0), .b = code.Load(1)});
  code.Emit({.opcode = kAdd, .a = scaled, .b = code.Load(2)});
  editor.Emit(std::move(affine));
  return true;
}

}  // namespace nnsl::ir
