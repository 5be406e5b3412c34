// fork MODEL: forks while other threads compile and run. Each child prints the outcomes of its
// parent's session and of a new one, and the parent checks that its own still works.
#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doubler.h"

enum { kChildren = 10, kSecondsThatMeanAHang = 60 };

static void BeChild(NnslSession* inherited, const char* model) {
  static const char* const kNames[] = {"right", "failed", "wrong"};
  alarm(kSecondsThatMeanAHang);
  puts(kNames[RunDoubler(inherited)]);
  nnsl_session_close(inherited);
  puts(kNames[DoubleOnce(model)]);
  exit(0);  // Exit handlers must not hang either.
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  NnslSession* session = OpenDoubler(argv[1]);
  KeepBusy(argv[1]);
  for (int count = 0; count < kChildren; ++count) {
    if (RunDoubler(session) != kRight) return 1;
    const pid_t child = fork();
    if (child == 0) BeChild(session, argv[1]);
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0) {
      fprintf(stderr, "child %d ended with the status %d\n", count, status);
      return 1;
    }
  }
  return RunDoubler(session);
}
