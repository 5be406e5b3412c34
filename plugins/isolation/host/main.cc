// nnsl-driver-host: the process that an isolated driver runs in. The proxy starts it, and sends it
// a socket for each thread that should answer calls. This thread only waits, so that the process
// ends with its parent whatever the driver is doing.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "plugins/isolation/host/service.h"

namespace nnsl::isolation {
namespace {

// Holding the application's descriptors open would, for one, keep its pipes from ever ending.
void CloseInheritedDescriptors() {
  std::vector<int> inherited;
  std::error_code without_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", without_proc)) {
    inherited.push_back(std::stoi(entry.path().filename()));
  }
  for (const int fd : inherited) {
    if (fd > kControlDescriptor) close(fd);
  }
  fcntl(kControlDescriptor, F_SETFD, FD_CLOEXEC);
}

// A descriptor that is readable whenever the parent may have died. The control socket cannot tell,
// since a forked child of the application holds it open. Nor can the signal simply be SIGKILL: the
// kernel also sends it when just the thread that started this process ends.
Descriptor WatchParent() {
  sigset_t hangup;
  sigemptyset(&hangup);
  sigaddset(&hangup, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &hangup, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGHUP);
  return Descriptor(signalfd(-1, &hangup, SFD_CLOEXEC));
}

void ServeWhileAlive(pid_t parent) {
  static Service& service = *new Service;
  const Descriptor hangups = WatchParent();
  Channel control{Descriptor(kControlDescriptor)};
  while (getppid() == parent) {
    pollfd entries[] = {{control.fd(), POLLIN}, {hangups.get(), POLLIN}};
    poll(entries, std::size(entries), -1);
    signalfd_siginfo hangup;
    if (entries[1].revents != 0 && read(hangups.get(), &hangup, sizeof hangup) < 0) return;
    if (entries[0].revents == 0) continue;

    wire::Call empty;
    std::vector<Descriptor> sockets;
    if (!control.Receive(empty, sockets).ok()) return;
    for (Descriptor& socket : sockets) {
      std::thread(Serve, std::ref(service), Channel(std::move(socket))).detach();
    }
  }
}

}  // namespace
}  // namespace nnsl::isolation

int main() {
  ucred parent = {};
  socklen_t size = sizeof parent;
  if (getsockopt(nnsl::isolation::kControlDescriptor, SOL_SOCKET, SO_PEERCRED, &parent, &size) !=
      0) {
    std::fputs("nnsl starts this program itself, for each driver in NNSL_ISOLATE\n", stderr);
    return EXIT_FAILURE;
  }
  nnsl::isolation::CloseInheritedDescriptors();
  nnsl::isolation::ServeWhileAlive(parent.pid);
  // The group that this process leads: it and whatever the driver started.
  kill(-getpid(), SIGKILL);
  _exit(EXIT_SUCCESS);
}
