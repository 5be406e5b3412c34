// Branches, loops, calls and variables.
#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "clients/tflite/error.h"
#include "clients/tflite/lowerings/table.h"
#include "clients/tflite/tensor/conversion.h"
#include "clients/tflite/tensor/folding.h"
#include "clients/tflite/tensor/movement.h"

namespace nnsl::tflite {
namespace {

// A loop whose course is known is written out, which lets drivers take it whole and gives static
// shapes to what depends on its counter. Past these limits it stays a loop if it can.
constexpr int kMostUnrolledIterations = 2048;
constexpr size_t kMostUnrolledNodes = 200'000;

// Calls a subgraph with the variables in another phase.
Tensors CallIn(Variables::Phase phase, const Operator& op, int64_t subgraph,
               const Tensors& arguments) {
  Variables& variables = op.translator().variables();
  const absl::Cleanup restore = [&, outer = variables.phase()] { variables.set_phase(outer); };
  variables.set_phase(phase);
  return op.translator().Call(subgraph, arguments);
}

Tensors Picked(const Tensors& tensors, const std::vector<size_t>& indices) {
  Tensors picked;
  for (const size_t index : indices) picked.push_back(tensors[index]);
  return picked;
}

// Lowers a subgraph as a body. The arguments at `passed` become its inputs, and it holds copies of
// the others, which are static.
Function MakeBody(const Operator& op, int64_t subgraph, Tensors arguments,
                  const std::vector<size_t>& passed) {
  for (const size_t index : passed) arguments[index] = op.graph().Input(arguments[index].type());
  return {Picked(arguments, passed),
          CallIn(Variables::Phase::kConditional, op, subgraph, arguments)};
}

const Function* Finished(Graph& graph, Function body) {
  FoldIndices(body.outputs);
  return graph.Keep(std::move(body));
}

std::vector<TensorType> TypesOf(const Tensors& tensors) {
  std::vector<TensorType> types;
  for (const Tensor tensor : tensors) types.push_back(tensor.type());
  return types;
}

void RequireSameTypes(const Tensors& a, const Tensors& b) {
  Require(a.size() == b.size(), "it has both ", a.size(), " results and ", b.size());
  if (TypesOf(a) != TypesOf(b)) throw NeedsStages();
}

Tensor OnlyCondition(const Tensors& results) {
  Require(results.size() == 1 && results[0].format() == kBool && results[0].count() == 1,
          "the condition must be one boolean");
  return results[0];
}

Tensors AddBranches(const Operator& op, Tensor condition, const Tensors& arguments) {
  const auto& options = op.options<schema::IfOptions>();
  std::vector<size_t> passed;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i]->is_static) passed.push_back(i);
  }
  Function branches[] = {MakeBody(op, options.then_subgraph(), arguments, passed),
                         MakeBody(op, options.else_subgraph(), arguments, passed)};
  RequireSameTypes(branches[0].outputs, branches[1].outputs);
  if (std::ranges::count(branches[0].outputs, 0, &Tensor::count) > 0) throw NeedsStages();
  const std::vector<TensorType> types = TypesOf(branches[0].outputs);
  Tensors operands = Picked(arguments, passed);
  if (operands.empty()) {  // An NNAPI model needs an input, even one that it ignores.
    operands.push_back(condition);
    for (Function& branch : branches) branch.inputs.push_back(op.graph().Input(condition.type()));
  }
  Arguments inputs{Reshape(condition, {1}), Finished(op.graph(), branches[0]),
                   Finished(op.graph(), branches[1])};
  inputs.insert(inputs.end(), operands.begin(), operands.end());
  return op.graph().AddMany(ANEURALNETWORKS_IF, std::move(inputs), types);
}

void If(const Operator& op) {
  const auto& options = op.options<schema::IfOptions>();
  const Tensor condition = OnlyCondition({op.input(0)});
  Tensors arguments = op.inputs();
  arguments.erase(arguments.begin());
  if (!condition->is_static) {
    try {
      return op.SetOutputs(AddBranches(op, condition, arguments));
    } catch (const NeedsStages&) {
      Settle({condition});
    }
  }
  const int64_t taken =
      IntegerOf(condition) != 0 ? options.then_subgraph() : options.else_subgraph();
  op.SetOutputs(op.translator().Call(taken, arguments));
}

// A loop that is being written out.
class Unrolling {
 public:
  Unrolling(const Operator& op, const schema::WhileOptions& options)
      : translator_(op.translator()), options_(options), values_(op.inputs()), goes_on_(Test()) {}

  const Tensors& values() const { return values_; }
  // Whether the next step can be taken without ending a stage.
  bool is_known() const { return goes_on_->is_static; }

  // Adds an iteration, or returns false if the loop is over.
  bool Step() {
    Settle({goes_on_}, values_);
    if (IntegerOf(goes_on_) == 0) return false;
    values_ = translator_.Call(options_.body_subgraph(), values_);
    goes_on_ = Test();
    return true;
  }

 private:
  Tensor Test() { return OnlyCondition(translator_.Call(options_.condition_subgraph(), values_)); }

  Translator& translator_;
  const schema::WhileOptions& options_;
  Tensors values_;
  Tensor goes_on_;
};

Tensors AddLoop(const Operator& op, const schema::WhileOptions& options) {
  Tensors values = op.inputs();
  const schema::Subgraph& source = op.translator().file().subgraph(options.body_subgraph());
  Require(ListOf(source.inputs()).size() == values.size() &&
              ListOf(source.outputs()).size() == values.size(),
          "the body must take and give ", values.size(), " values");
  std::vector<size_t> changing;
  std::vector<size_t> passed;  // NNAPI wants those that change first.
  for (size_t i = 0; i < values.size(); ++i) {
    const bool changes = source.inputs()->Get(i) != source.outputs()->Get(i);
    if (changes && values[i].count() > 0) changing.push_back(i);
    if (!changes && !values[i]->is_static) passed.push_back(i);
  }
  if (changing.empty()) throw NeedsStages();
  passed.insert(passed.begin(), changing.begin(), changing.end());

  Function condition = MakeBody(op, options.condition_subgraph(), values, passed);
  condition.outputs = {Reshape(OnlyCondition(condition.outputs), {1})};
  Function body = MakeBody(op, options.body_subgraph(), values, passed);
  RequireSameTypes(values, body.outputs);
  body.outputs = Picked(body.outputs, changing);

  Arguments inputs{Finished(op.graph(), condition), Finished(op.graph(), body)};
  for (const size_t index : passed) inputs.emplace_back(values[index]);
  const Tensors results =
      op.graph().AddMany(ANEURALNETWORKS_WHILE, std::move(inputs), TypesOf(body.outputs));
  for (size_t i = 0; i < changing.size(); ++i) values[changing[i]] = results[i];
  return values;
}

void While(const Operator& op) {
  const auto& options = op.options<schema::WhileOptions>();
  Graph& graph = op.graph();
  Variables& variables = op.translator().variables();
  Variables other = variables;
  const size_t reveals = graph.reveal_count();
  const size_t node_limit = graph.node_count() + kMostUnrolledNodes;
  Unrolling loop(op, options);
  for (int i = 0; loop.is_known() && i <= kMostUnrolledIterations; ++i) {
    if (!loop.Step()) return op.SetOutputs(loop.values());
    if (graph.node_count() >= node_limit) break;
  }
  if (graph.reveal_count() == reveals) {  // Otherwise some iterations have run already.
    std::swap(variables, other);
    try {
      return op.SetOutputs(AddLoop(op, options));
    } catch (const NeedsStages&) {
      std::swap(variables, other);
    }
  }
  while (loop.Step()) {
  }
  op.SetOutputs(loop.values());
}

void Composite(const Operator& op) {
  op.SetOutputs(op.translator().Call(op.composite_options().decomposition_subgraph(), op.inputs()));
}

void CallOnce(const Operator& op) {
  CallIn(Variables::Phase::kInitializing, op, op.options<schema::CallOnceOptions>().subgraph(), {});
}

void VarHandle(const Operator& op) {
  const auto& options = op.options<schema::VarHandleOptions>();
  const std::string name =
      absl::StrCat("resource ", TextOf(options.container()), " ", TextOf(options.shared_name()));
  op.SetOutput(op.graph().Int(op.translator().variables().Handle(name)));
}

void ReadVariable(const Operator& op) {
  op.SetOutput(op.translator().variables().Read(op.integer(0), op.graph(),
                                                {op.output_format(), op.declared_output_shape()}));
}

void AssignVariable(const Operator& op) {
  op.translator().variables().Write(op.integer(0), op.input(1));
}

constexpr Lowering kControlFlowLowerings[] = {
    {"ASSIGN_VARIABLE", AssignVariable},
    {"CALL_ONCE", CallOnce},
    {"IF", If},
    {"READ_VARIABLE", ReadVariable},
    {"STABLEHLO_COMPOSITE", Composite, "Runs its decomposition."},
    {"VAR_HANDLE", VarHandle},
    {"WHILE", While},
};

}  // namespace

Family ControlFlowFamily() { return {"Control flow and variables", kControlFlowLowerings}; }

}  // namespace nnsl::tflite
