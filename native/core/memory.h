#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace serrate {

/// Enough for a cache line and for any vector load.
constexpr size_t kAlignmentBytes = 64;

/// Hands out slabs of one address space, and keeps returned ones for reuse. Safe from many threads.
class Memory {
 public:
  struct Source {
    void* (*allocate)(size_t size_bytes, int device);
    void (*free)(void* slab, size_t size_bytes, int device);
    int device = 0;
    /// The usual slab. With 0, every allocation is exact and none is reused, so that a sanitizer sees its ends.
    size_t slab_bytes = 0;
    size_t max_idle_bytes = 0;
  };

  explicit Memory(Source source) : source_(source) {}
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  /// A slab of at least that size, with unknown contents.
  std::span<std::byte> Take(size_t size_bytes);
  void Give(std::span<std::byte> slab);
  /// Another pool of the same kind, which keeps every slab that it is given back.
  std::shared_ptr<Memory> Hoarding() const;
  size_t slab_bytes() const { return source_.slab_bytes; }

 private:
  const Source source_;
  std::mutex mutex_;
  std::map<size_t, std::vector<std::byte*>> idle_;
  size_t idle_bytes_ = 0;
};

std::shared_ptr<Memory> MakeHostMemory();

}  // namespace serrate
