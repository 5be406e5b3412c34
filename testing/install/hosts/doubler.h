// The work that the hosts give nnsl: a float32 model that doubles its input.
#ifndef NNSL_TESTING_INSTALL_HOSTS_DOUBLER_H_
#define NNSL_TESTING_INSTALL_HOSTS_DOUBLER_H_

#include <nnsl/session.h>

typedef enum Outcome { kRight, kFailed, kWrong } Outcome;

// Returns a prepared session, or NULL.
NnslSession* OpenDoubler(const char* model);

Outcome RunDoubler(NnslSession* session);

// Opens, runs and closes.
Outcome DoubleOnce(const char* model);

// Starts detached threads that compile and run in every mode until the process ends, and returns
// once each has had a result. A wrong one aborts.
void KeepBusy(const char* model);

#endif  // NNSL_TESTING_INSTALL_HOSTS_DOUBLER_H_
