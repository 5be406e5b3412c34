// IF and WHILE. The Support Library matches their operands to the models that they name, and runs
// those; only the counts and the leading types are defined here.
#include <array>

#include "hal/ops/families.h"
#include "hal/ops/slots.h"

namespace nnsl {
namespace {

constexpr bool AnyType(Type, Type) { return true; }

constexpr Slot Model(std::string_view name) { return Tensor(name, OneOf<Type::kModel>); }

constexpr MainType kModels[] = {{Type::kModel}};
constexpr Slot kArguments = Tensor("argument", AnyType).Repeated();
constexpr std::array kIf = {Tensor("condition").Main().Rank(1).Early(), Model("then"),
                            Model("else"), kArguments.Optional()};
constexpr std::array kWhile = {Model("condition").Main(), Model("body"), kArguments};
constexpr std::array kResults = {Tensor("result", AnyType).Repeated()};

constexpr Definition kControlFlowDefinitions[] = {
    {NNSL_NNAPI_ID(IF), kLevel4, kBools, {kIf, kResults}},
    {NNSL_NNAPI_ID(WHILE), kLevel4, kModels, {kWhile, kResults}},
};

}  // namespace

std::span<const Definition> ControlFlowDefinitions() { return kControlFlowDefinitions; }

}  // namespace nnsl
