#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

namespace serrate {

/// Zeroed memory straight from the system, on huge pages where it is large enough. Throws std::bad_alloc.
void* MapPages(size_t size_bytes);
void UnmapPages(void* pages, size_t size_bytes);

/// Asks for huge pages wherever they fit in memory that may not have been touched yet, as they take far fewer faults.
void PreferHugePages(void* start, size_t size_bytes);

/// A zeroed array for tables that are probed at random, where a TLB miss costs as much as a cache miss.
/// Its memory returns to the system when it is destroyed.
template <class T>
class PageArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  PageArray() = default;
  explicit PageArray(size_t count) : items_(static_cast<T*>(MapPages(count * sizeof(T))), count) {}
  ~PageArray() { UnmapPages(items_.data(), items_.size_bytes()); }
  PageArray(PageArray&& other) noexcept : items_(std::exchange(other.items_, {})) {}
  PageArray& operator=(PageArray&& other) noexcept {
    std::swap(items_, other.items_);
    return *this;
  }

  T* data() const { return items_.data(); }
  size_t size() const { return items_.size(); }
  size_t size_bytes() const { return items_.size_bytes(); }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](size_t index) const { return items_[index]; }

 private:
  std::span<T> items_;
};

}  // namespace serrate
