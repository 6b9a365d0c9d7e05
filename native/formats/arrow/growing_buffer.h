#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <span>

#include "core/column.h"
#include "core/error.h"

namespace serrate {

/// Throws where int32 offsets cannot address that many bytes or values of a column.
inline uint32_t CheckColumnSize(uint64_t count) {
  if (count <= kMaxItems) return static_cast<uint32_t>(count);
  throw Error(ErrorCode::kLimit, "a column has over 2^31 bytes or values in one batch. Use smaller batches.");
}

/// The bytes of a column, added at the end. Unlike a vector, it does not clear what is about to be written.
class GrowingBuffer {
 public:
  /// Once it has been extended, this much past its end may be read and written, so that copies can take whole vectors.
  static constexpr size_t kSlackBytes = 64;

  uint8_t* data() const { return data_.get(); }
  size_t size() const { return size_; }
  std::span<const uint8_t> bytes() const { return {data(), size_}; }

  void Append(const void* from, uint64_t size_bytes) {
    if (size_bytes > 0) std::memcpy(Extend(size_bytes), from, size_bytes);
  }

  template <class T>
  void AppendValue(T value) {
    Append(&value, sizeof(T));
  }

  void AppendZeros(uint64_t size_bytes) {
    if (size_bytes > 0) std::memset(Extend(size_bytes), 0, size_bytes);
  }

  /// Adds that many items, for the caller to write.
  template <class T = uint8_t>
  T* Extend(uint64_t count) {
    const uint64_t size_bytes = count * sizeof(T);
    if (size_bytes >= capacity_ - size_) Grow(size_ + size_bytes);
    size_ += size_bytes;
    return reinterpret_cast<T*>(data() + size_ - size_bytes);
  }

  void Truncate(size_t size_bytes) { size_ = std::min(size_, size_bytes); }
  void Clear() { size_ = 0; }

 private:
  struct Free {
    void operator()(uint8_t* data) const { std::free(data); }
  };

  [[gnu::noinline]] void Grow(uint64_t least_bytes) {
    constexpr size_t kFirstBytes = 256;
    const size_t capacity = std::max<size_t>(size_t{CheckColumnSize(least_bytes)} + 1,
                                             std::clamp<size_t>(2 * capacity_, kFirstBytes, kMaxItems));
    uint8_t* const old = data_.release();
    auto* const grown = static_cast<uint8_t*>(std::realloc(old, capacity + kSlackBytes));
    data_.reset(grown != nullptr ? grown : old);
    if (grown == nullptr) throw std::bad_alloc();
    capacity_ = capacity;
  }

  std::unique_ptr<uint8_t, Free> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace serrate
