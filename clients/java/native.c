// org.nnsl.Native. Session.java serialises the calls and checks their arguments. A function that
// gives up early leaves an exception pending, and its result goes unread.
#include <jni.h>
#include <nnsl/session.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "org_nnsl_Native.h"

#define NATIVE(type, name, ...) \
  JNIEXPORT type JNICALL Java_org_nnsl_Native_##name(JNIEnv* env, jclass native, ##__VA_ARGS__)

// NOLINTNEXTLINE(performance-no-int-to-ptr): Java has no pointers.
static NnslSession* FromHandle(jlong handle) { return (NnslSession*)(intptr_t)handle; }

static jbyteArray NewText(JNIEnv* env, const char* text) {
  const jsize length = (jsize)strlen(text);
  jbyteArray array = (*env)->NewByteArray(env, length);
  if (array != NULL) (*env)->SetByteArrayRegion(env, array, 0, length, (const jbyte*)text);
  return array;
}

static jintArray NewShape(JNIEnv* env, const int32_t* extents, size_t rank) {
  jintArray array = (*env)->NewIntArray(env, (jsize)rank);
  if (array != NULL) (*env)->SetIntArrayRegion(env, array, 0, (jsize)rank, extents);
  return array;
}

static jint CallWithText(JNIEnv* env, int (*function)(NnslSession*, const char*), jlong session,
                         jbyteArray text) {
  jbyte* bytes = (*env)->GetByteArrayElements(env, text, NULL);
  if (bytes == NULL) return ANEURALNETWORKS_OUT_OF_MEMORY;
  const int result = function(FromHandle(session), (const char*)bytes);
  (*env)->ReleaseByteArrayElements(env, text, bytes, JNI_ABORT);
  return result;
}

// NULL if the JVM gives no access to the buffer. An empty one may have no address of its own.
static void* AddressOf(JNIEnv* env, jobject buffer, size_t* length) {
  static max_align_t nothing;
  const jlong capacity = (*env)->GetDirectBufferCapacity(env, buffer);
  void* address = capacity == 0 ? &nothing : (*env)->GetDirectBufferAddress(env, buffer);
  if (capacity >= 0 && address != NULL) {
    *length = (size_t)capacity;
    return address;
  }
  jclass type = (*env)->FindClass(env, "java/lang/UnsupportedOperationException");
  if (type != NULL) (*env)->ThrowNew(env, type, "this JVM hides its direct buffers from JNI");
  return NULL;
}

// Without this, a JVM need only provide JNI 1.1, which has no direct buffers.
JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* reserved) { return JNI_VERSION_1_4; }

NATIVE(jlong, create) {
  NnslSession* session = NULL;
  return nnsl_session_create(&session) == ANEURALNETWORKS_NO_ERROR ? (intptr_t)session : 0;
}

NATIVE(void, close, jlong session) { nnsl_session_close(FromHandle(session)); }

NATIVE(jbyteArray, lastError, jlong session) {
  return NewText(env, nnsl_session_last_error(FromHandle(session)));
}

NATIVE(jint, loadFile, jlong session, jbyteArray path) {
  return CallWithText(env, nnsl_session_load_file, session, path);
}

NATIVE(jint, loadMemory, jlong session, jobject model) {
  size_t length = 0;
  const void* data = AddressOf(env, model, &length);
  if (data == NULL) return ANEURALNETWORKS_UNEXPECTED_NULL;
  return nnsl_session_load_memory(FromHandle(session), data, length);
}

NATIVE(jint, setDrivers, jlong session, jbyteArray drivers) {
  return CallWithText(env, nnsl_session_set_drivers, session, drivers);
}

NATIVE(jint, setCacheFolder, jlong session, jbyteArray path) {
  return CallWithText(env, nnsl_session_set_cache_folder, session, path);
}

NATIVE(jint, setRelaxed, jlong session, jboolean relaxed) {
  return nnsl_session_set_relaxed(FromHandle(session), relaxed);
}

NATIVE(jbyteArray, signatureName, jlong session, jint index) {
  const char* name = nnsl_session_signature_name(FromHandle(session), index);
  return name == NULL ? NULL : NewText(env, name);
}

NATIVE(jint, selectSignature, jlong session, jbyteArray name) {
  return CallWithText(env, nnsl_session_select_signature, session, name);
}

NATIVE(jint, tensorCount, jlong session, jboolean output) {
  return (jint)(output ? nnsl_session_output_count : nnsl_session_input_count)(FromHandle(session));
}

NATIVE(jobject, tensor, jlong session, jboolean output, jint index) {
  const NnslTensorInfo* info =
      (output ? nnsl_session_output : nnsl_session_input)(FromHandle(session), index);
  if (info == NULL) return NULL;
  // No JNI call may follow one that has failed, so each waits on the one before it.
  jbyteArray name = NewText(env, info->name);
  jbyteArray alias = name ? NewText(env, info->alias) : NULL;
  jintArray shape = alias ? NewShape(env, info->shape, info->rank) : NULL;
  jintArray dynamic_shape = shape ? NewShape(env, info->dynamic_shape, info->rank) : NULL;
  jclass type = dynamic_shape ? (*env)->FindClass(env, "org/nnsl/TensorInfo") : NULL;
  jmethodID make = type ? (*env)->GetMethodID(env, type, "<init>", "([B[BII[I[IJFIZ)V") : NULL;
  if (make == NULL) return NULL;
  return (*env)->NewObject(env, type, make, name, alias, info->type, info->layout, shape,
                           dynamic_shape, (jlong)info->length, info->scale, info->zero_point,
                           (jboolean)info->shape_varies);
}

NATIVE(jint, resizeInput, jlong session, jint index, jintArray shape) {
  jint* extents = (*env)->GetIntArrayElements(env, shape, NULL);
  if (extents == NULL) return ANEURALNETWORKS_OUT_OF_MEMORY;
  const int result = nnsl_session_resize_input(FromHandle(session), index, extents,
                                               (*env)->GetArrayLength(env, shape));
  (*env)->ReleaseIntArrayElements(env, shape, extents, JNI_ABORT);
  return result;
}

NATIVE(jint, setLayout, jlong session, jboolean output, jint index, jint layout) {
  return output ? nnsl_session_set_output_layout(FromHandle(session), index, layout)
                : nnsl_session_set_input_layout(FromHandle(session), index, layout);
}

NATIVE(jint, bind, jlong session, jboolean output, jint index, jobject buffer) {
  size_t length = 0;
  void* data = buffer == NULL ? NULL : AddressOf(env, buffer, &length);
  if (buffer != NULL && data == NULL) return ANEURALNETWORKS_UNEXPECTED_NULL;
  return output ? nnsl_session_bind_output(FromHandle(session), index, data, length)
                : nnsl_session_bind_input(FromHandle(session), index, data, length);
}

NATIVE(void, copyOutput, jlong session, jint index, jobject buffer) {
  const NnslTensorInfo* info = nnsl_session_output(FromHandle(session), index);
  size_t length = 0;
  void* data = AddressOf(env, buffer, &length);
  if (data != NULL && info->data != NULL) memcpy(data, info->data, length);
}

NATIVE(jint, prepare, jlong session) { return nnsl_session_prepare(FromHandle(session)); }

NATIVE(jint, run, jlong session) { return nnsl_session_run(FromHandle(session)); }

NATIVE(jint, resetState, jlong session) { return nnsl_session_reset_state(FromHandle(session)); }
