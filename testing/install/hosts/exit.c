// exit MODEL: returns from main while other threads compile and run.
#include "doubler.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  KeepBusy(argv[1]);
  return 0;
}
