// Turns the proxy's calls into calls of the driver.
#ifndef NNSL_PLUGINS_ISOLATION_HOST_SERVICE_H_
#define NNSL_PLUGINS_ISOLATION_HOST_SERVICE_H_

#include <atomic>

#include "hal/host/plugin.h"
#include "plugins/isolation/channel.h"
#include "plugins/isolation/host/objects.h"

namespace nnsl::isolation {

// What all of the process's channels share.
struct Service {
  // Set for good by the first call, which the proxy makes before any other.
  std::atomic<const Plugin*> plugin = nullptr;
  ObjectTable objects;
};

// Answers calls until the channel breaks.
void Serve(Service& service, Channel channel);

}  // namespace nnsl::isolation

#endif  // NNSL_PLUGINS_ISOLATION_HOST_SERVICE_H_
