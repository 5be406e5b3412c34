// Reads cases from files: each is a gzipped CaseFile of case_file.proto.
#ifndef NNSL_TESTING_CONFORMANCE_CASE_FILE_H_
#define NNSL_TESTING_CONFORMANCE_CASE_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "testing/conformance/case.h"

namespace nnsl::conformance {

// The cases of one file, or of every *.pb.gz below a folder, in the order of the files' names.
// Every operand index in the result is in range. Finding no case is an error.
absl::StatusOr<std::vector<Case>> ReadCases(const std::string& path);

}  // namespace nnsl::conformance

#endif  // NNSL_TESTING_CONFORMANCE_CASE_FILE_H_
