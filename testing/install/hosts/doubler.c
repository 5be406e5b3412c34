#include "doubler.h"

#include <android/NeuralNetworks.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

NnslSession* OpenDoubler(const char* model) {
  NnslSession* session = NULL;
  if (nnsl_session_create(&session) || nnsl_session_load_file(session, model) ||
      nnsl_session_prepare(session)) {
    nnsl_session_close(session);
    return NULL;
  }
  return session;
}

static Outcome RunWith(int (*compute)(NnslSession*), NnslSession* session) {
  if (session == NULL) return kFailed;
  float* input = nnsl_session_input(session, 0)->data;
  float* output = nnsl_session_output(session, 0)->data;
  const size_t count = nnsl_session_input(session, 0)->length / sizeof(float);
  for (size_t i = 0; i < count; i += 97) {
    input[i] = (float)i;
    output[i] = -1;
  }
  if (compute(session)) return kFailed;
  for (size_t i = 0; i < count; i += 97) {
    if (output[i] != 2 * input[i]) return kWrong;
  }
  return kRight;
}

Outcome RunDoubler(NnslSession* session) { return RunWith(nnsl_session_run, session); }

Outcome DoubleOnce(const char* model) {
  NnslSession* session = OpenDoubler(model);
  const Outcome outcome = RunDoubler(session);
  nnsl_session_close(session);
  return outcome;
}

static int ComputeInBackground(NnslSession* session, bool fenced) {
  const NnslSessionInternals* internals = NULL;
  ANeuralNetworksEvent* event = NULL;
  int result = nnsl_session_internals(session, &internals);
  if (result) return result;
  result = fenced ? ANeuralNetworksExecution_startComputeWithDependencies(internals->execution,
                                                                          NULL, 0, 0, &event)
                  : ANeuralNetworksExecution_startCompute(internals->execution, &event);
  if (result) return result;
  result = ANeuralNetworksEvent_wait(event);
  ANeuralNetworksEvent_free(event);
  return result;
}

static int ComputeAsynchronously(NnslSession* session) {
  return ComputeInBackground(session, false);
}

static int ComputeFenced(NnslSession* session) { return ComputeInBackground(session, true); }

typedef struct Worker {
  int (*compute)(NnslSession*);  // NULL to compile afresh for each run.
  const char* model;
  sem_t started;
} Worker;

static void* Work(void* argument) {
  Worker* worker = argument;
  NnslSession* session = OpenDoubler(worker->model);
  for (bool first = true;; first = false) {
    const Outcome outcome =
        worker->compute ? RunWith(worker->compute, session) : DoubleOnce(worker->model);
    // Work may fail once the process has begun to exit.
    if (outcome == kWrong || (first && outcome != kRight)) abort();
    if (first) sem_post(&worker->started);
  }
}

void KeepBusy(const char* model) {
  static Worker workers[] = {{nnsl_session_run}, {ComputeAsynchronously}, {ComputeFenced}, {NULL}};
  for (Worker* worker = workers; worker < workers + sizeof workers / sizeof *workers; ++worker) {
    worker->model = model;
    sem_init(&worker->started, 0, 0);
    pthread_t thread;
    if (pthread_create(&thread, NULL, Work, worker) || pthread_detach(thread)) abort();
    sem_wait(&worker->started);
  }
}
