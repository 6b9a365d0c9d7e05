#include "core/page_array.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <new>

#include "core/host_device.h"

namespace serrate {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;

/// From an eighth of a huge page up, the faster probes are worth the rounding.
bool IsHuge(size_t size_bytes) { return size_bytes >= kHugePageBytes / 8; }

size_t MappedBytes(size_t size_bytes) {
  return RoundUp(size_bytes, IsHuge(size_bytes) ? kHugePageBytes : static_cast<size_t>(getpagesize()));
}

}  // namespace

void PreferHugePages([[maybe_unused]] void* start, [[maybe_unused]] size_t size_bytes) {
#ifdef MADV_HUGEPAGE
  const auto address = reinterpret_cast<uintptr_t>(start);
  const size_t lead_bytes = RoundUp(address, kHugePageBytes) - address;
  if (size_bytes < lead_bytes + kHugePageBytes) return;
  madvise(static_cast<std::byte*>(start) + lead_bytes, (size_bytes - lead_bytes) / kHugePageBytes * kHugePageBytes,
          MADV_HUGEPAGE);
#endif
}

void* MapPages(size_t size_bytes) {
  if (size_bytes == 0) return nullptr;
  const size_t mapped_bytes = MappedBytes(size_bytes);
  const size_t slack_bytes = IsHuge(size_bytes) ? kHugePageBytes : 0;
  void* mapping = mmap(nullptr, mapped_bytes + slack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  if (slack_bytes == 0) return mapping;

  const auto address = reinterpret_cast<uintptr_t>(mapping);
  const size_t lead_bytes = RoundUp(address, kHugePageBytes) - address;
  std::byte* pages = static_cast<std::byte*>(mapping) + lead_bytes;
  if (lead_bytes > 0) munmap(mapping, lead_bytes);
  munmap(pages + mapped_bytes, slack_bytes - lead_bytes);
  PreferHugePages(pages, mapped_bytes);
  return pages;
}

void UnmapPages(void* pages, size_t size_bytes) {
  if (pages != nullptr) munmap(pages, MappedBytes(size_bytes));
}

}  // namespace serrate
