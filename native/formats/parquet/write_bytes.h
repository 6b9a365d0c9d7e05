#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

namespace serrate::parquet::writing {

/// At least that many items of a scratch vector, with unknown contents.
template <class T>
T* RoomIn(std::vector<T>& scratch, size_t count) {
  if (scratch.size() < count) scratch.resize(count);
  return scratch.data();
}

/// These write at `to`, and give the end.
template <class T>
uint8_t* PutValue(T value, uint8_t* to) {
  std::memcpy(to, &value, sizeof(T));
  return to + sizeof(T);
}

inline uint8_t* PutBytes(const void* from, size_t size_bytes, uint8_t* to) {
  if (size_bytes > 0) std::memcpy(to, from, size_bytes);
  return to + size_bytes;
}

inline uint8_t* PutVarint(uint64_t value, uint8_t* to) {
  for (; value >= 0x80; value >>= 7) *to++ = value | 0x80;
  *to = value;
  return to + 1;
}

}  // namespace serrate::parquet::writing
