// reload LIBRARY MODEL: opens a library that links nnsl, runs a model and closes the library, 1,000
// times. It prints the counts of descriptors, threads and mappings after 100 rounds and at the end.
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>

#include "doubler.h"

static int CountEntries(const char* path) {
  DIR* folder = opendir(path);
  int count = 0;
  while (readdir(folder) != NULL) ++count;
  closedir(folder);
  return count;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  for (int round = 1; round <= 1000; ++round) {
    void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
      fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    Outcome (*double_once)(const char*) = dlsym(library, "DoubleOnce");
    if (double_once(argv[2]) != kRight || dlclose(library) != 0) return 1;
    if (round == 100 || round == 1000) {
      printf("%d %d %d\n", CountEntries("/proc/self/fd"), CountEntries("/proc/self/task"),
             CountEntries("/proc/self/map_files"));
    }
  }
  return 0;
}
