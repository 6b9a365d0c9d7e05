#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "core/error.h"
#include "core/prefetch.h"
#include "formats/arrow/arrow_array.h"

namespace serrate {

/// The items [begin, begin + count) of an array.
struct ArrowRange {
  const ArrowArray& array;
  uint64_t begin;
  uint32_t count;
};

inline Error Malformed(const std::string& cause) {
  return {ErrorCode::kBadData, "the Arrow data is malformed: " + cause + ". Rebuild the table, or check its writer."};
}

inline std::span<const uint8_t> BufferOf(const ArrowArray& array, size_t index) {
  if (index >= array.buffers.size()) throw Malformed("a buffer is absent");
  return array.buffers[index];
}

/// The range's items in one buffer, with `extra` more after them.
template <class T>
const T* ItemsOf(const ArrowRange& range, size_t buffer, size_t extra = 0) {
  const std::span<const uint8_t> bytes = BufferOf(range.array, buffer);
  if (range.begin + range.count + extra > bytes.size() / sizeof(T)) throw Malformed("a buffer is too short");
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(T) != 0) throw Malformed("a buffer is misaligned");
  return reinterpret_cast<const T*>(bytes.data()) + range.begin;
}

inline Validity BitsOf(const ArrowRange& range, std::span<const uint8_t> bitmap) {
  const uint64_t first_bit = range.array.first_bit + range.begin;
  if (first_bit + range.count > bitmap.size() * 8) throw Malformed("a bitmap is too short");
  return {bitmap.data() + first_bit / 8, static_cast<uint32_t>(first_bit % 8)};
}

inline Validity ValidityOf(const ArrowRange& range) {
  return range.array.validity.empty() ? Validity{} : BitsOf(range, range.array.validity);
}

/// The count + 1 offsets of a range that is not empty: ascending, and within [0, limit].
template <class Offset>
const Offset* OffsetsOf(const ArrowRange& range, uint64_t limit) {
  const Offset* offsets = ItemsOf<Offset>(range, 0, 1);
  const size_t count = range.count;
  // Between offsets that are not negative, a difference is negative exactly where they fall.
  using Bits = std::make_unsigned_t<Offset>;
  auto signs = static_cast<Bits>(offsets[0]);
  const auto check = [&](size_t i) {
    signs |= static_cast<Bits>(offsets[i + 1]) | (static_cast<Bits>(offsets[i + 1]) - static_cast<Bits>(offsets[i]));
  };
  // The offsets are not in cache yet, and without prefetching this loop gets half of the memory's speed.
  constexpr size_t kRun = 256 / sizeof(Offset);
  size_t first = 0;
  for (; first + kRun <= count; first += kRun) {
    Prefetch(offsets + first, kMemoryPageBytes, kRun * sizeof(Offset));
    for (size_t i = 0; i < kRun; ++i) check(first + i);
  }
  for (; first < count; ++first) check(first);
  if (static_cast<Offset>(signs) < 0) throw Malformed("its offsets run backwards");
  if (static_cast<uint64_t>(offsets[count]) > limit) throw Malformed("its offsets run past their buffer");
  return offsets;
}

}  // namespace serrate
