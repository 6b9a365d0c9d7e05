// Parquet's hybrid of repeated and bit-packed runs, for levels and dictionary indices of 1 to 24 bits.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "formats/parquet/write_bytes.h"

namespace serrate::parquet::writing {

constexpr size_t kPackedGroup = 8;

constexpr size_t MostRunBytes(size_t count, int bits) { return (count / kPackedGroup + 2) * (bits + 4) + 16; }

/// Pads the last group with zeros, and may overwrite 8 more bytes.
template <class T>
uint8_t* PutPacked(std::span<const T> values, int bits, uint8_t* to) {
  const auto put_group = [&](const T* group) {
    uint64_t pending = 0;
    int pending_bits = 0;
    for (size_t at = 0; at < kPackedGroup; at += 2) {
      pending |= (group[at] | uint64_t{group[at + 1]} << bits) << pending_bits;
      PutValue(pending, to);
      pending_bits += 2 * bits;
      to += pending_bits / 8;
      pending >>= pending_bits & ~7;
      pending_bits &= 7;
    }
  };
  size_t at = 0;
  for (; at + kPackedGroup <= values.size(); at += kPackedGroup) put_group(values.data() + at);
  if (at < values.size()) {
    std::array<T, kPackedGroup> last = {};
    std::copy(values.begin() + at, values.end(), last.begin());
    put_group(last.data());
  }
  return to;
}

inline uint8_t* PutRepeated(uint32_t value, size_t count, int bits, uint8_t* to) {
  return PutBytes(&value, (bits + 7) / 8, PutVarint(count << 1, to));
}

template <class T>
uint8_t* PutRuns(std::span<const T> values, int bits, uint8_t* to) {
  // Shorter runs save little, and slow down both the writer and readers.
  const size_t least_run = bits > 4 ? 2 * kPackedGroup : 4 * kPackedGroup;
  size_t written = 0;
  const auto pack_up_to = [&](size_t end) {
    if (end == written) return;
    to = PutVarint((end - written + kPackedGroup - 1) / kPackedGroup << 1 | 1, to);
    to = PutPacked(values.subspan(written, end - written), bits, to);
  };
  for (size_t at = 0; at + least_run <= values.size();) {
    const T value = values[at];
    T difference = 0;
    for (size_t next = 0; next < least_run; ++next) difference |= values[at + next] ^ value;
    if (difference != 0) {
      at += least_run;
      continue;
    }
    pack_up_to(at);
    size_t end = at + least_run;
    while (end < values.size() && values[end] == value) ++end;
    to = PutRepeated(value, end - at, bits, to);
    written = at = end;
  }
  pack_up_to(values.size());
  return to;
}

}  // namespace serrate::parquet::writing
