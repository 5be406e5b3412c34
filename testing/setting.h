// An environment variable that a test sets for a while.
#ifndef NNSL_TESTING_SETTING_H_
#define NNSL_TESTING_SETTING_H_

#include <cstdlib>
#include <optional>
#include <string>

namespace nnsl {

// Sets the variable for as long as it lives, and then restores it.
class Setting {
 public:
  Setting(const char* name, const std::string& value) : name_(name) {
    if (const char* earlier = std::getenv(name)) earlier_ = earlier;
    setenv(name, value.c_str(), /*overwrite=*/1);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { earlier_ ? setenv(name_, earlier_->c_str(), /*overwrite=*/1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> earlier_;
};

}  // namespace nnsl

#endif  // NNSL_TESTING_SETTING_H_
