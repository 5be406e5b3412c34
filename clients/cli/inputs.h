// Gives a session's inputs their shapes and values.
#ifndef NNSL_CLIENTS_CLI_INPUTS_H_
#define NNSL_CLIENTS_CLI_INPUTS_H_

#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "clients/cli/picture_tensor.h"
#include "nnsl/session_cpp.h"

namespace nnsl::cli {

// The contents of one file for each input, or seeded random values if there are no files.
class Inputs {
 public:
  // Reads .npy files and pictures.
  static absl::StatusOr<Inputs> Read(const std::vector<std::string>& paths, Scaling scaling);

  // Checks the files' shapes against the inputs', and resizes those that the model leaves open.
  absl::Status Resize(Session& session) const;

  // The session has been resized and prepared.
  absl::Status Fill(const Session& session) const;

 private:
  struct File {
    std::string path;
    std::variant<std::string, Picture> contents;  // The bytes of a .npy file, or a picture.
  };

  static absl::StatusOr<Shape> ShapeFor(const File& file, const Tensor& input);
  absl::Status CopyToTensor(const File& file, const Tensor& input) const;

  std::vector<File> files_;
  Scaling scaling_;
};

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_INPUTS_H_
