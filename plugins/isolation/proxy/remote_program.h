// A program in the driver's process, and each way to execute it.
#ifndef NNSL_PLUGINS_ISOLATION_PROXY_REMOTE_PROGRAM_H_
#define NNSL_PLUGINS_ISOLATION_PROXY_REMOTE_PROGRAM_H_

#include <cstdint>
#include <memory>

#include "hal/sdk/driver.h"
#include "plugins/isolation/proxy/process.h"

namespace nnsl::isolation {

// `graph` is what `remote` was prepared from, and `blob_count` is its device's number of cache
// files.
std::unique_ptr<sdk::Program> MakeRemoteProgram(Remote remote, Graph graph, uint32_t blob_count);

}  // namespace nnsl::isolation

#endif  // NNSL_PLUGINS_ISOLATION_PROXY_REMOTE_PROGRAM_H_
