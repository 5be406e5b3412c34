#include "hal/host/thread_count.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "absl/strings/numbers.h"
#include "hal/host/log.h"

namespace nnsl {
namespace {

// "max" in version 2 of cgroups, and -1 in version 1, mean that there is no quota.
uint32_t CpusOfQuota(std::istream& quota_text, std::istream& period_text) {
  int64_t quota = 0;
  int64_t period = 0;
  quota_text >> quota;
  period_text >> period;
  if (quota <= 0 || period <= 0) return kMaxThreads;
  return static_cast<uint32_t>(std::min<int64_t>((quota - 1) / period + 1, kMaxThreads));
}

std::string OwnCgroup() {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::")) return line.substr(3);
  }
  return "";
}

uint32_t AllowedCpus() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

uint32_t ReadThreadCount() {
  if (const char* setting = secure_getenv("NNSL_THREADS"); setting != nullptr && *setting != '\0') {
    uint32_t count = 0;
    if (absl::SimpleAtoi(setting, &count) && count >= 1 && count <= kMaxThreads) return count;
    Log(NNSL_LOG_WARNING, "NNSL_THREADS=", setting, " is not a number from 1 to ", kMaxThreads);
  }
  return std::min(AllowedCpus(), CgroupCpuLimit("/sys/fs/cgroup", OwnCgroup()));
}

}  // namespace

uint32_t CgroupCpuLimit(const std::string& root, std::string group) {
  std::ifstream old_quota(root + "/cpu/cpu.cfs_quota_us");
  std::ifstream old_period(root + "/cpu/cpu.cfs_period_us");
  uint32_t limit = CpusOfQuota(old_quota, old_period);
  while (true) {
    std::ifstream quota_and_period(root + group + "/cpu.max");
    limit = std::min(limit, CpusOfQuota(quota_and_period, quota_and_period));
    const size_t last_slash = group.rfind('/');
    if (last_slash == std::string::npos) return limit;
    group.resize(last_slash);
  }
}

uint32_t ThreadCount() {
  static const uint32_t count = ReadThreadCount();
  return count;
}

}  // namespace nnsl
