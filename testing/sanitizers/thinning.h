// Under a sanitizer, tests with many cases take only every so-manyth.
#ifndef NNSL_TESTING_SANITIZERS_THINNING_H_
#define NNSL_TESTING_SANITIZERS_THINNING_H_

#include <cstdlib>
#include <string>

namespace nnsl {

inline int Thinning() {
  const char* every = std::getenv("NNSL_TEST_EVERY");
  return every == nullptr ? 1 : std::stoi(every);
}

}  // namespace nnsl

#endif  // NNSL_TESTING_SANITIZERS_THINNING_H_
