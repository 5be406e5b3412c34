// Loads an input as a .tflite file, and runs it if it compiles.
#include <fstream>
#include <iterator>

#include "nnsl/session_cpp.h"
#include "testing/fuzz/fuzzer.h"

namespace nnsl::fuzz {

// Pass folders of other small models to reach more operators.
std::vector<std::string> Seeds() {
  std::ifstream file(DEMO_MODEL);
  return {std::string(std::istreambuf_iterator<char>(file), {})};
}

void Fuzz(std::string_view input) try {
  Session session;
  session.LoadMemory(input.data(), input.size());
  session.Run();
  for (size_t i = 0; i < session.output_count(); ++i) {
    Touch(session.output(i).data, session.output(i).length);
  }
} catch (const SessionError& error) {
  Require(*error.what() != '\0', "a refusal has a message");
}

}  // namespace nnsl::fuzz
