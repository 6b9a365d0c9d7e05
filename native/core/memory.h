#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <utility>
#include <vector>

namespace serrate {

/// Enough for a cache line and for any vector load.
constexpr size_t kAlignmentBytes = 64;

#ifdef __SANITIZE_ADDRESS__
/// Every array is an allocation of its own, whose ends are guarded.
constexpr bool kAllocatesExactly = true;
#else
constexpr bool kAllocatesExactly = false;
#endif

/// Hands out slabs of one address space, and keeps returned ones for reuse. Safe from many threads.
class Memory {
 public:
  struct Source {
    std::function<void*(size_t size_bytes)> allocate;
    std::function<void(void* slab, size_t size_bytes)> free;
    /// The usual size of a slab. With 0, every allocation is exact and none is reused, so that a sanitizer sees its
    /// ends.
    size_t slab_bytes = 0;
    size_t max_idle_bytes = 0;
    /// An idle slab of up to this many times the size is used before a new one is allocated.
    size_t most_oversize = 1;
  };

  explicit Memory(Source source) : source_(std::move(source)) {}
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  /// A slab of at least that size, with unknown contents.
  std::span<std::byte> Take(size_t size_bytes);
  void Give(std::span<std::byte> slab);
  /// From now on a slab is reused but never freed while the pool lives, as another process may keep it mapped.
  void NeverFree(std::span<std::byte> slab);
  void FreeIdle();
  /// Names another pool of the same memory, whose idle slabs are freed too if an allocation fails. Call it first.
  void SetSiblingPool(std::weak_ptr<Memory> sibling) { sibling_ = std::move(sibling); }
  size_t slab_bytes() const { return source_.slab_bytes; }

 private:
  const Source source_;
  std::weak_ptr<Memory> sibling_;
  std::mutex mutex_;
  std::map<size_t, std::vector<std::byte*>> idle_;
  size_t idle_bytes_ = 0;
  std::set<const std::byte*> never_freed_;
};

/// Owns one slab.
class Slab {
 public:
  Slab(std::shared_ptr<Memory> memory, size_t size_bytes)
      : memory_(std::move(memory)), slab_(memory_->Take(std::max<size_t>(size_bytes, 1))) {}
  ~Slab() { memory_->Give(slab_); }
  Slab(const Slab&) = delete;
  Slab& operator=(const Slab&) = delete;

  uint8_t* data() const { return reinterpret_cast<uint8_t*>(slab_.data()); }
  size_t size_bytes() const { return slab_.size(); }
  void NeverFree() const { memory_->NeverFree(slab_); }

 private:
  std::shared_ptr<Memory> memory_;
  std::span<std::byte> slab_;
};

std::shared_ptr<Memory> MakeHostMemory();

}  // namespace serrate
