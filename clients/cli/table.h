// Text in columns.
#ifndef NNSL_CLIENTS_CLI_TABLE_H_
#define NNSL_CLIENTS_CLI_TABLE_H_

#include <string>
#include <vector>

namespace nnsl::cli {

using Table = std::vector<std::vector<std::string>>;

// One line for each row, with the cells aligned to the left.
std::string FormatTable(const Table& rows);

}  // namespace nnsl::cli

#endif  // NNSL_CLIENTS_CLI_TABLE_H_
