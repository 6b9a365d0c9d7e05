#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/host_device.h"
#include "core/memory.h"

namespace serrate {

/// Owns arrays that are all freed together. One thread at a time.
class Arena {
 public:
  explicit Arena(std::shared_ptr<Memory> memory) : memory_(std::move(memory)) {}
  ~Arena() { Reset(); }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  /// Never null, and not initialised.
  template <class T>
  T* Allocate(size_t count) {
    const size_t size_bytes = std::max<size_t>(count * sizeof(T), 1);
    if (size_bytes > free_.size()) {
      free_ = slabs_.emplace_back(memory_->Take(std::max(size_bytes, NextSlabBytes(size_bytes))));
      size_bytes_ += free_.size();
    }
    std::byte* array = free_.data();
    free_ = free_.subspan(std::min<size_t>(RoundUp(size_bytes, kAlignmentBytes), free_.size()));
    return reinterpret_cast<T*>(array);
  }

  void Reset() {
    for (const std::span<std::byte> slab : slabs_) memory_->Give(slab);
    slabs_.clear();
    free_ = {};
    size_bytes_ = 0;
  }

  size_t size_bytes() const { return size_bytes_; }
  const std::shared_ptr<Memory>& memory() const { return memory_; }

 private:
  /// Slabs start small, so that thousands of chunks of a few rows do not each hold a whole one.
  size_t NextSlabBytes(size_t size_bytes) const {
    constexpr size_t kGrowth = 32;
    return std::min(memory_->slab_bytes(), std::bit_ceil(kGrowth * (size_bytes_ + size_bytes)));
  }

  std::shared_ptr<Memory> memory_;
  std::vector<std::span<std::byte>> slabs_;
  std::span<std::byte> free_;
  size_t size_bytes_ = 0;
};

}  // namespace serrate
