// The part that the commands which run a model have in common.
#ifndef NNSL_CLIENTS_CLI_MODEL_COMMAND_H_
#define NNSL_CLIENTS_CLI_MODEL_COMMAND_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/command.h"
#include "clients/cli/picture_tensor.h"
#include "nnsl/session_cpp.h"

namespace nnsl::cli {

// A session that is prepared, and whose inputs are filled.
struct ReadyModel {
  Session session;
  double load_ms = 0;      // Opening and preparing it, with the drivers loaded before.
  double idle_rss_mb = 0;  // The process's peak memory before that.
  bool random_inputs = false;
};

class ModelCommand : public Command {
 public:
  absl::StatusOr<Report> Run() final;

 protected:
  // Adds the arguments that choose the model, its inputs and how it is compiled.
  Syntax DescribeWith(std::string_view name, std::string_view summary,
                      const std::vector<Argument>& own_arguments);

  virtual absl::StatusOr<Report> RunOn(ReadyModel& model) = 0;

  bool relaxed() const { return relaxed_; }

 private:
  std::string path_;
  std::vector<std::string> input_paths_;
  Scaling scaling_;
  std::string signature_;
  int threads_ = 0;
  bool relaxed_ = false;
  std::string cache_folder_;
};

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_MODEL_COMMAND_H_
