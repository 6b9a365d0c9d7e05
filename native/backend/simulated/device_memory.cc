#include "backend/simulated/device_memory.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

#include "core/error.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size_bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, size_bytes)
#endif

namespace serrate {
namespace {

/// Poisoned bytes on each side of an allocation.
constexpr size_t kGuardBytes = 256;
constexpr int kGarbage = 0xA5;

#ifdef PKEY_DISABLE_ACCESS
int ProtectionKey() {
  static const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
  return key;
}

void SetAccess(bool is_allowed) {
  if (ProtectionKey() >= 0) pkey_set(ProtectionKey(), is_allowed ? 0 : PKEY_DISABLE_ACCESS);
}

void Protect(void* pages, size_t size_bytes) {
  if (ProtectionKey() >= 0) pkey_mprotect(pages, size_bytes, PROT_READ | PROT_WRITE, ProtectionKey());
}
#else
void SetAccess(bool /*is_allowed*/) {}
void Protect(void* /*pages*/, size_t /*size_bytes*/) {}
#endif

void* Allocate(size_t size_bytes, int /*device*/) {
  const size_t mapped_bytes = size_bytes + 2 * kGuardBytes;
  void* pages = mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  std::memset(pages, kGarbage, mapped_bytes);
  Protect(pages, mapped_bytes);
  std::byte* start = static_cast<std::byte*>(pages) + kGuardBytes;
  ASAN_POISON_MEMORY_REGION(pages, kGuardBytes);
  ASAN_POISON_MEMORY_REGION(start + size_bytes, kGuardBytes / 2);
  return start;
}

void* AllocateLittle(size_t size_bytes, int device) {
  if (size_bytes < size_t{1} << 20) return Allocate(size_bytes, device);
  throw Error(ErrorCode::kDevice, R"(the simulated GPU is out of memory. Set device to "cpu".)");
}

void Free(void* start, size_t size_bytes, int /*device*/) {
  void* pages = static_cast<std::byte*>(start) - kGuardBytes;
  ASAN_UNPOISON_MEMORY_REGION(pages, size_bytes + 2 * kGuardBytes);
  munmap(pages, size_bytes + 2 * kGuardBytes);
}

}  // namespace

std::shared_ptr<Memory> MakeSimulatedMemory(bool is_small) {
  return std::make_shared<Memory>(Memory::Source{is_small ? AllocateLittle : Allocate, Free});
}

DeviceAccess::DeviceAccess() { SetAccess(true); }
DeviceAccess::~DeviceAccess() { SetAccess(false); }

}  // namespace serrate
