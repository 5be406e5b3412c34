#include "plugins/isolation/proxy/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "hal/graph/status.h"
#include "plugins/isolation/channel.h"

namespace nnsl::isolation {

absl::StatusOr<pid_t> Spawn(const std::string& program, int control) {
  // Duplicating a descriptor onto itself would leave it to be closed by exec.
  const Descriptor source(fcntl(control, F_DUPFD_CLOEXEC, kControlDescriptor + 1));
  if (!source.valid()) return OpFailed("cannot start ", program, ": ", ErrnoText());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };

  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  char* const arguments[] = {const_cast<char*>(program.c_str()), nullptr};
  errno = posix_spawn_file_actions_adddup2(&actions, source.get(), kControlDescriptor);
  if (errno == 0) {
    errno = posix_spawn(&child, arguments[0], &actions, &attributes, arguments, environ);
  }
  if (errno != 0) return OpFailed("cannot start ", program, ": ", ErrnoText());
  return child;
}

std::optional<std::string> Kill(pid_t child, std::chrono::milliseconds grace) {
  // Once a child has been waited for, its number may be another process's.
  siginfo_t end = {};
  for (constexpr std::chrono::milliseconds kStep(1);; grace -= kStep) {
    if (waitid(P_PID, child, &end, WEXITED | WNOHANG | WNOWAIT) != 0) return std::nullopt;
    if (end.si_pid != 0 || grace < kStep) break;
    std::this_thread::sleep_for(kStep);
  }
  const bool had_ended = end.si_pid != 0;
  kill(-child, SIGKILL);
  kill(child, SIGKILL);  // In case it left its group.
  if (TEMP_FAILURE_RETRY(waitid(P_PID, child, &end, WEXITED)) != 0) return std::nullopt;
  if (end.si_code == CLD_EXITED) return absl::StrCat("exited with status ", end.si_status);
  if (end.si_status == SIGKILL && !had_ended) return std::nullopt;
  return absl::StrCat("died of signal ", end.si_status, " (", strsignal(end.si_status), ")");
}

}  // namespace nnsl::isolation
