#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/error.h"
#include "core/host_device.h"

namespace serrate::parquet {

inline Error Damaged(const std::string& cause) {
  return {ErrorCode::kBadData,
          "the Parquet data is cut short or corrupt (" + cause + "). Copy or write the file again."};
}

[[noreturn, gnu::noinline]] inline void RefuseDamaged(const char* cause) { throw Damaged(cause); }

inline void RequireValid(bool is_valid, const char* cause) {
  if (!is_valid) RefuseDamaged(cause);
}

/// Thrown where the bytes end too soon, so that a caller who has more can try again.
struct CutShort : Error {
  CutShort() : Error(Damaged("a value runs past its end")) {}
};

/// Reads foreign bytes in order, and never past their end.
class ByteCursor {
 public:
  ByteCursor() = default;
  explicit ByteCursor(std::span<const uint8_t> bytes) : rest_(bytes) {}

  std::span<const uint8_t> rest() const { return rest_; }

  std::span<const uint8_t> Take(uint64_t size_bytes) {
    if (size_bytes > rest_.size()) RefuseCutShort();
    const std::span<const uint8_t> taken = rest_.first(size_bytes);
    rest_ = rest_.subspan(size_bytes);
    return taken;
  }

  template <class T>
  T TakeValue() {
    return LoadUnaligned<T>(Take(sizeof(T)).data());
  }

  /// Seven bits a byte, lowest first.
  uint64_t TakeVarint() {
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64; shift += 7) {
      const auto byte = TakeValue<uint8_t>();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    RefuseDamaged("a number is too long");
  }

  /// A varint whose lowest bit is its sign.
  int64_t TakeZigzag() {
    const uint64_t value = TakeVarint();
    return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
  }

 private:
  [[noreturn, gnu::noinline]] static void RefuseCutShort() { throw CutShort(); }

  std::span<const uint8_t> rest_;
};

}  // namespace serrate::parquet
