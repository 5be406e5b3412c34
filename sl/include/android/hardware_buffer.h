/* The part of Android's hardware buffers that the Neural Networks API uses: one-dimensional blobs.
 * Here a buffer is shared memory. nnsl/runtime.h converts between buffers and file descriptors.
 *
 * An int result is 0 or a negative errno. Any thread may call any function.
 */
#ifndef NNSL_ANDROID_HARDWARE_BUFFER_H_
#define NNSL_ANDROID_HARDWARE_BUFFER_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum AHardwareBuffer_Format {
  AHARDWAREBUFFER_FORMAT_BLOB = 0x21,
};

enum AHardwareBuffer_UsageFlags {
  AHARDWAREBUFFER_USAGE_CPU_READ_NEVER = 0x0,
  AHARDWAREBUFFER_USAGE_CPU_READ_RARELY = 0x2,
  AHARDWAREBUFFER_USAGE_CPU_READ_OFTEN = 0x3,
  AHARDWAREBUFFER_USAGE_CPU_READ_MASK = 0xF,
  AHARDWAREBUFFER_USAGE_CPU_WRITE_NEVER = 0x00,
  AHARDWAREBUFFER_USAGE_CPU_WRITE_RARELY = 0x20,
  AHARDWAREBUFFER_USAGE_CPU_WRITE_OFTEN = 0x30,
  AHARDWAREBUFFER_USAGE_CPU_WRITE_MASK = 0xF0,
  AHARDWAREBUFFER_USAGE_GPU_DATA_BUFFER = 1 << 24,
};

typedef struct AHardwareBuffer AHardwareBuffer;

typedef struct AHardwareBuffer_Desc {
  uint32_t width;  /* The size in bytes. */
  uint32_t height; /* 1. */
  uint32_t layers; /* 1. */
  uint32_t format; /* AHARDWAREBUFFER_FORMAT_BLOB. */
  uint64_t usage;  /* AHardwareBuffer_UsageFlags. */
  uint32_t stride; /* Ignored by allocate. */
  uint32_t rfu0;   /* Reserved: 0. */
  uint64_t rfu1;
} AHardwareBuffer_Desc;

typedef struct ARect {
  int32_t left;
  int32_t top;
  int32_t right;
  int32_t bottom;
} ARect;

/* Makes a buffer of zeros, with one reference. */
int AHardwareBuffer_allocate(const AHardwareBuffer_Desc* desc, AHardwareBuffer** outBuffer);

/* Add and drop a reference. The last one frees the buffer. */
void AHardwareBuffer_acquire(AHardwareBuffer* buffer);
void AHardwareBuffer_release(AHardwareBuffer* buffer);

void AHardwareBuffer_describe(const AHardwareBuffer* buffer, AHardwareBuffer_Desc* outDesc);

/* Waits for `fence` unless it is -1, and gives the address of the buffer's first byte. It closes
 * the fence, even on an error. `usage` holds CPU flags only, and `rect` may be NULL. */
int AHardwareBuffer_lock(AHardwareBuffer* buffer, uint64_t usage, int32_t fence, const ARect* rect,
                         void** outVirtualAddress);

/* Ends a lock. What was written is visible at once, so `*fence`, if asked for, is -1. */
int AHardwareBuffer_unlock(AHardwareBuffer* buffer, int32_t* fence);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* NNSL_ANDROID_HARDWARE_BUFFER_H_ */
