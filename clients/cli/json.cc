#include "clients/cli/json.h"

#include <nlohmann/json.hpp>

namespace nnsl::cli {
namespace {

struct Converter {
  nlohmann::ordered_json operator()(const auto& scalar) const { return scalar; }

  nlohmann::ordered_json operator()(const Json::Array& elements) const {
    auto array = nlohmann::ordered_json::array();
    for (const Json& element : elements) array.push_back(std::visit(*this, element.value()));
    return array;
  }

  nlohmann::ordered_json operator()(const Json::Object& members) const {
    auto object = nlohmann::ordered_json::object();
    for (const auto& [key, member] : members) object[key] = std::visit(*this, member.value());
    return object;
  }
};

}  // namespace

std::string Json::ToString() const {
  return std::visit(Converter(), value_)
      .dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

}  // namespace nnsl::cli
