#include "core/memory.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "core/host_device.h"
#include "core/page_array.h"

namespace serrate {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr size_t kSlabBytes = 0;  // Every array is an allocation of its own, whose ends are guarded.
#else
constexpr size_t kSlabBytes = size_t{128} << 10;  // A few make up one encoded block.
#endif

/// A huge page. Large arrays share slabs of this size, which take one page fault instead of hundreds.
constexpr size_t kLargeSlabBytes = size_t{2} << 20;

/// The smallest slab is the usual one over this.
constexpr size_t kSmallestShare = 32;

bool IsMapped(size_t size_bytes) { return kSlabBytes > 0 && size_bytes >= kLargeSlabBytes; }

void* AllocateOnHost(size_t size_bytes, int /*device*/) {
  return IsMapped(size_bytes) ? MapPages(size_bytes) : ::operator new(size_bytes, std::align_val_t{kAlignmentBytes});
}

void FreeOnHost(void* slab, size_t size_bytes, int /*device*/) {
  IsMapped(size_bytes) ? UnmapPages(slab, size_bytes) : ::operator delete(slab, std::align_val_t{kAlignmentBytes});
}

void FreeAll(const Memory::Source& source, const std::map<size_t, std::vector<std::byte*>>& slabs_by_size) {
  for (const auto& [size_bytes, slabs] : slabs_by_size) {
    for (std::byte* slab : slabs) source.free(slab, size_bytes, source.device);
  }
}

}  // namespace

Memory::~Memory() { FreeAll(source_, idle_); }

std::span<std::byte> Memory::Take(size_t size_bytes) {
  if (source_.slab_bytes > 0) {
    // Four sizes to each power of two: few enough to be reused, and at most a quarter is wasted.
    size_bytes = std::max(size_bytes, source_.slab_bytes / kSmallestShare);
    size_bytes = RoundUp(size_bytes, std::bit_floor(size_bytes) / 4);
    if (size_bytes >= kLargeSlabBytes / 4) size_bytes = RoundUp(size_bytes, kLargeSlabBytes);
    const std::lock_guard lock(mutex_);
    std::vector<std::byte*>& slabs = idle_[size_bytes];
    if (!slabs.empty()) {
      std::byte* slab = slabs.back();
      slabs.pop_back();
      idle_bytes_ -= size_bytes;
      return {slab, size_bytes};
    }
  }
  const auto allocate = [&] {
    return std::span(static_cast<std::byte*>(source_.allocate(size_bytes, source_.device)), size_bytes);
  };
  try {
    return allocate();
  } catch (const std::exception&) {
    if (source_.max_idle_bytes == SIZE_MAX) throw;
  }
  // Idle slabs of other sizes may be all that is in the way.
  const std::lock_guard lock(mutex_);
  FreeAll(source_, std::exchange(idle_, {}));
  idle_bytes_ = 0;
  return allocate();
}

void Memory::Give(std::span<std::byte> slab) {
  if (source_.slab_bytes > 0) {
    const std::lock_guard lock(mutex_);
    if (idle_bytes_ + slab.size() <= source_.max_idle_bytes) {
      idle_[slab.size()].push_back(slab.data());
      idle_bytes_ += slab.size();
      return;
    }
  }
  source_.free(slab.data(), slab.size(), source_.device);
}

std::shared_ptr<Memory> Memory::Hoarding() const {
  Source source = source_;
  source.max_idle_bytes = SIZE_MAX;
  // CUDA carves smaller allocations from one block, and sharing one would expose the others.
  if (source.slab_bytes > 0) source.slab_bytes = kSmallestShare * kLargeSlabBytes;
  return std::make_shared<Memory>(source);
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
