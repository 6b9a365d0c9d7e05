#include "core/memory.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "core/host_device.h"
#include "core/page_array.h"

namespace serrate {
namespace {

/// An encoded block takes a few slabs of this size.
constexpr size_t kSlabBytes = kAllocatesExactly ? 0 : size_t{128} << 10;

/// A huge page. Large arrays share slabs of this size, which take one page fault instead of hundreds.
constexpr size_t kLargeSlabBytes = size_t{2} << 20;

constexpr size_t kSmallestSlabDivisor = 32;

bool IsMapped(size_t size_bytes) { return kSlabBytes > 0 && size_bytes >= kLargeSlabBytes; }

void* AllocateOnHost(size_t size_bytes) {
  return IsMapped(size_bytes) ? MapPages(size_bytes) : ::operator new(size_bytes, std::align_val_t{kAlignmentBytes});
}

void FreeOnHost(void* slab, size_t size_bytes) {
  IsMapped(size_bytes) ? UnmapPages(slab, size_bytes) : ::operator delete(slab, std::align_val_t{kAlignmentBytes});
}

}  // namespace

Memory::~Memory() {
  never_freed_.clear();
  FreeIdle();
}

void Memory::FreeIdle() {
  const std::lock_guard lock(mutex_);
  for (auto& [size_bytes, slabs] : idle_) {
    const auto freed =
        std::partition(slabs.begin(), slabs.end(), [&](const std::byte* slab) { return never_freed_.contains(slab); });
    for (auto slab = freed; slab != slabs.end(); ++slab) source_.free(*slab, size_bytes);
    idle_bytes_ -= size_bytes * (slabs.end() - freed);
    slabs.erase(freed, slabs.end());
  }
}

std::span<std::byte> Memory::Take(size_t size_bytes) {
  if (source_.slab_bytes > 0) {
    // Four sizes to each power of two: few enough to be reused, and at most a quarter is wasted.
    size_bytes = std::max(size_bytes, source_.slab_bytes / kSmallestSlabDivisor);
    size_bytes = RoundUp(size_bytes, std::bit_floor(size_bytes) / 4);
    if (size_bytes >= kLargeSlabBytes / 4) size_bytes = RoundUp(size_bytes, kLargeSlabBytes);
    const std::lock_guard lock(mutex_);
    const size_t max_bytes = size_bytes * source_.most_oversize;
    for (auto idle = idle_.lower_bound(size_bytes); idle != idle_.end() && idle->first <= max_bytes; ++idle) {
      if (idle->second.empty()) continue;
      const std::span slab(idle->second.back(), idle->first);
      idle->second.pop_back();
      idle_bytes_ -= slab.size();
      return slab;
    }
  }
  const auto allocate = [&] { return std::span(static_cast<std::byte*>(source_.allocate(size_bytes)), size_bytes); };
  try {
    return allocate();
  } catch (const std::exception&) {
    // Idle slabs of other sizes may be all that is in the way.
    FreeIdle();
    if (const std::shared_ptr<Memory> sibling = sibling_.lock()) sibling->FreeIdle();
    return allocate();
  }
}

void Memory::Give(std::span<std::byte> slab) {
  if (source_.slab_bytes > 0) {
    const std::lock_guard lock(mutex_);
    if (idle_bytes_ + slab.size() <= source_.max_idle_bytes || never_freed_.contains(slab.data())) {
      idle_[slab.size()].push_back(slab.data());
      idle_bytes_ += slab.size();
      return;
    }
  }
  source_.free(slab.data(), slab.size());
}

void Memory::NeverFree(std::span<std::byte> slab) {
  const std::lock_guard lock(mutex_);
  never_freed_.insert(slab.data());
}

std::shared_ptr<Memory> MakeHostMemory() {
  constexpr size_t kMaxIdleBytes = size_t{256} << 20;  // Covers a shuffle window, and bounds what one huge call leaves.
  return std::make_shared<Memory>(Memory::Source{
      .allocate = AllocateOnHost,
      .free = FreeOnHost,
      .slab_bytes = kSlabBytes,
      .max_idle_bytes = kMaxIdleBytes,
  });
}

}  // namespace serrate
