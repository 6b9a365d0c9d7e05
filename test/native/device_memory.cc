#include "device_memory.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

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

}  // namespace

void* SimulatedMemory::Allocate(size_t size_bytes) {
  const size_t mapped_bytes = size_bytes + 2 * kGuardBytes;
  void* pages = mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  std::memset(pages, kGarbage, mapped_bytes);
  if (is_guarded_) Protect(pages, mapped_bytes);
  std::byte* start = static_cast<std::byte*>(pages) + kGuardBytes;
  ASAN_POISON_MEMORY_REGION(pages, kGuardBytes);
  ASAN_POISON_MEMORY_REGION(start + size_bytes, kGuardBytes / 2);
  sizes_[start] = size_bytes;
  return start;
}

size_t SimulatedMemory::Free(void* allocation) {
  auto* start = static_cast<std::byte*>(allocation);
  const size_t size_bytes = sizes_.extract(start).mapped();
  ASAN_UNPOISON_MEMORY_REGION(start - kGuardBytes, size_bytes + 2 * kGuardBytes);
  munmap(start - kGuardBytes, size_bytes + 2 * kGuardBytes);
  return size_bytes;
}

bool SimulatedMemory::Holds(const void* start, size_t size_bytes) const {
  const auto* first = static_cast<const std::byte*>(start);
  auto allocation = sizes_.upper_bound(first);
  if (allocation == sizes_.begin()) return false;
  --allocation;
  return first + size_bytes <= allocation->first + allocation->second;
}

DeviceAccess::DeviceAccess() { SetAccess(true); }
DeviceAccess::~DeviceAccess() { SetAccess(false); }

}  // namespace serrate
