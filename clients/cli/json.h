// A JSON value to be printed. It keeps nlohmann/json.hpp, which is slow to compile, in one file.
#ifndef NNSL_CLIENTS_CLI_JSON_H_
#define NNSL_CLIENTS_CLI_JSON_H_

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace nnsl::cli {

// Every constructor is implicit, so that a value reads like its text:
//   Json::Object{{"name", name}, {"shape", Json::Array{1, 224, 224, 3}}}
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  using Value =
      std::variant<std::nullptr_t, bool, int64_t, uint64_t, double, std::string, Array, Object>;

  Json() = default;
  Json(bool value) : value_(value) {}
  Json(std::signed_integral auto value) : value_(int64_t{value}) {}
  Json(std::unsigned_integral auto value) : value_(uint64_t{value}) {}
  Json(double value) : value_(value) {}
  Json(const char* text) : value_(std::string(text)) {}
  Json(std::string_view text) : value_(std::string(text)) {}
  Json(std::string text) : value_(std::move(text)) {}
  Json(Array elements) : value_(std::move(elements)) {}
  Json(Object members) : value_(std::move(members)) {}

  const Value& value() const { return value_; }

  // One line. Bytes that are not UTF-8 become U+FFFD, and numbers that are not finite become null.
  std::string ToString() const;

 private:
  Value value_;
};

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_JSON_H_
