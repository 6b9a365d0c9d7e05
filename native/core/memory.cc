#include "core/memory.h"

#include <algorithm>
#include <bit>
#include <new>

#include "core/host_device.h"

namespace serrate {

Memory::~Memory() {
  for (const auto& [size_bytes, slabs] : idle_) {
    for (std::byte* slab : slabs) source_.free(slab, size_bytes, source_.device);
  }
}

std::span<std::byte> Memory::Take(size_t size_bytes) {
  constexpr size_t kSmallestShare = 32;
  if (source_.slab_bytes > 0) {
    // Four sizes to each power of two: few enough to be reused, and at most a quarter is wasted.
    size_bytes = std::max(size_bytes, source_.slab_bytes / kSmallestShare);
    size_bytes = RoundUp(size_bytes, std::bit_floor(size_bytes) / 4);
    const std::lock_guard lock(mutex_);
    std::vector<std::byte*>& slabs = idle_[size_bytes];
    if (!slabs.empty()) {
      std::byte* slab = slabs.back();
      slabs.pop_back();
      idle_bytes_ -= size_bytes;
      return {slab, size_bytes};
    }
  }
  return {static_cast<std::byte*>(source_.allocate(size_bytes, source_.device)), size_bytes};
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

std::shared_ptr<Memory> MakeHostMemory() {
#ifdef __SANITIZE_ADDRESS__
  constexpr size_t kSlabBytes = 0;
#else
  constexpr size_t kSlabBytes = size_t{128} << 10;  // A few make up one encoded block.
#endif
  constexpr size_t kMaxIdleBytes = size_t{256} << 20;  // Covers a shuffle window, and bounds what one huge call leaves.
  return std::make_shared<Memory>(Memory::Source{
      .allocate = [](size_t size_bytes, int) { return ::operator new(size_bytes, std::align_val_t{kAlignmentBytes}); },
      .free = [](void* slab, size_t, int) { ::operator delete(slab, std::align_val_t{kAlignmentBytes}); },
      .slab_bytes = kSlabBytes,
      .max_idle_bytes = kMaxIdleBytes,
  });
}

}  // namespace serrate
