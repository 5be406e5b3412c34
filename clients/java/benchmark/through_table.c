// The baseline of OverheadBenchmark.java: a reusable execution, computed through the table.
#include <android/NeuralNetworksSupportLibraryImpl.h>
#include <jni.h>
#include <nnsl/session.h>

static NnslSession* session;
static const NnslSessionInternals* internals;

JNIEXPORT jint JNICALL Java_OverheadBenchmark_prepareForTable(JNIEnv* env, jclass type,
                                                              jstring model) {
  const char* path = (*env)->GetStringUTFChars(env, model, NULL);
  if (path == NULL) return ANEURALNETWORKS_OUT_OF_MEMORY;
  int result = nnsl_session_create(&session);
  if (!result) result = nnsl_session_load_file(session, path);
  if (!result) result = nnsl_session_internals(session, &internals);
  (*env)->ReleaseStringUTFChars(env, model, path);
  return result;
}

JNIEXPORT jint JNICALL Java_OverheadBenchmark_runThroughTable(JNIEnv* env, jclass type, jint runs) {
  const NnApiSLDriverImplFL5* table =
      (const NnApiSLDriverImplFL5*)ANeuralNetworks_getSLDriverImpl();
  int result = ANEURALNETWORKS_NO_ERROR;
  for (jint run = 0; run < runs && !result; ++run) {
    result = table->ANeuralNetworksExecution_compute(internals->execution);
  }
  return result;
}
