// Stands in for libcuda.so.1. "Device memory" is the file in $DEVICE_MEMORY that is named by all 64 bytes of a handle,
// in hexadecimal. Misuse that the real driver need not report aborts.
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  unsigned char reserved[64];
} CUipcMemHandle;

enum { kDevice = 3, kMostMappings = 64, kInvalidDevice = 101, kInvalidHandle = 400 };

// The tests read these.
int opened, mapped, retained, pushed;

static int is_started, is_idle, context;
static struct {
  void* address;
  size_t size_bytes;
} mappings[kMostMappings];

int cuInit(unsigned flags) {
  assert(flags == 0);
  is_started = 1;
  return 0;
}

int cuGetErrorName(int error, const char** name) {
  *name = error == kInvalidDevice ? "CUDA_ERROR_INVALID_DEVICE" : "CUDA_ERROR_INVALID_HANDLE";
  return 0;
}

int cuDeviceGetByPCIBusId(int* device, const char* bus_id) {
  assert(is_started);
  if (strcmp(bus_id, "simulated") != 0) return kInvalidDevice;
  *device = kDevice;
  return 0;
}

int cuDevicePrimaryCtxRetain(void** result, int device) {
  assert(device == kDevice);
  retained++;
  *result = &context;
  return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  assert(device == kDevice && retained > 0 && pushed == 0);
  retained--;
  return 0;
}

int cuCtxPushCurrent_v2(void* given) {
  assert(given == &context && retained > 0);
  pushed++;
  return 0;
}

int cuCtxPopCurrent_v2(void** result) {
  assert(pushed > 0);
  pushed--;
  *result = &context;
  return 0;
}

int cuCtxSynchronize(void) {
  assert(pushed > 0);
  is_idle = 1;
  return 0;
}

int cuIpcOpenMemHandle_v2(unsigned long long* result, CUipcMemHandle handle, unsigned flags) {
  assert(pushed > 0 && flags == 1 && opened < kMostMappings);
  char path[4096];
  char* end = path + sprintf(path, "%s/", getenv("DEVICE_MEMORY"));
  for (size_t at = 0; at < sizeof handle; at++) end += sprintf(end, "%02x", handle.reserved[at]);
  const int file = open(path, O_RDONLY);
  if (file < 0) return kInvalidHandle;
  const size_t size_bytes = lseek(file, 0, SEEK_END);
  void* address = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
  assert(address != MAP_FAILED);
  close(file);
  mappings[opened].address = address;
  mappings[opened++].size_bytes = size_bytes;
  mapped++;
  is_idle = 0;
  *result = (unsigned long long)address;
  return 0;
}

int cuIpcCloseMemHandle(unsigned long long address) {
  assert(pushed > 0 && is_idle);
  for (int at = 0; at < opened; at++) {
    if (mappings[at].address != (void*)address) continue;
    munmap(mappings[at].address, mappings[at].size_bytes);
    mappings[at].address = NULL;
    mapped--;
    return 0;
  }
  abort();
}
