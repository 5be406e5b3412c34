// What a session keeps from one model to the next.
#ifndef NNSL_CLIENTS_SESSION_OPTIONS_H_
#define NNSL_CLIENTS_SESSION_OPTIONS_H_

#include <string>

namespace nnsl::session {

struct Options {
  std::string drivers;
  std::string cache_folder;
  bool relaxed = false;
};

}  // namespace nnsl::session

#endif  // NNSL_CLIENTS_SESSION_OPTIONS_H_
