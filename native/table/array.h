#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "core/column.h"
#include "core/error.h"
#include "formats/arrow/arrow_array.h"
#include "ops/key.h"

namespace serrate {

/// Vector code is fastest where it may read this far past a span.
constexpr size_t kTextPaddingBytes = 64;

/// Values of one Arrow type, in its plainest layout: no dictionary, no views, and 32-bit offsets that start at 0.
/// It owns its memory.
struct Array {
  /// As in the C data interface: a number's, or one of "n", "b", "u", "z", "+l" and "+m".
  std::string format;
  uint32_t length = 0;
  /// Empty where nothing is null, and for the null type.
  std::vector<uint8_t> validity;
  /// For text, lists and maps.
  std::vector<uint32_t> offsets;
  /// A bool takes a byte. A null number is zero.
  std::vector<uint8_t> data;
  /// A list's items, or a map's keys and values.
  std::vector<Array> children;

  LeafType leaf_type() const;
  bool HasSameType(const Array& other) const;
  /// Both borrow the array.
  Validity ValidityView() const { return {validity.empty() ? nullptr : validity.data()}; }
  Column View(DecimalMark decimal) const;

  template <class T>
  T* As() {
    return reinterpret_cast<T*>(data.data());
  }

  /// Makes each item null for which `is_present` is false.
  template <class IsPresent>
  void MarkNulls(const IsPresent& is_present) {
    for (uint32_t at = 0; at < length; ++at) {
      if (is_present(at)) continue;
      if (validity.empty()) validity.assign((length + 7) / 8, UINT8_MAX);
      validity[at / 8] &= ~(1U << (at % 8));
    }
  }
};

/// An empty array of the type in which a table holds that one.
Array PlainTypeOf(const ArrowArray& array);

/// The rows [begin, end) of a column, as an array with the type of `type`.
Array CopyRows(const Array& type, const Column& column, uint32_t begin, uint32_t end);

/// Zeros, for the caller to fill in.
Array NumberArray(std::string format, uint32_t length);

/// `text_at` takes an index and a KeyBuffer that its result may point into. It is called twice for each.
template <class TextAt>
Array TextArray(std::string format, uint32_t length, const TextAt& text_at) {
  Array array{.format = std::move(format), .length = length, .offsets = std::vector<uint32_t>(size_t{length} + 1)};
  KeyBuffer buffer;
  uint64_t size_bytes = 0;
  for (uint32_t at = 0; at < length; ++at) {
    size_bytes += text_at(at, buffer).size;
    array.offsets[at + 1] = static_cast<uint32_t>(size_bytes);
  }
  if (size_bytes > kMaxItems) throw Error(ErrorCode::kLimit, "a column has over 2 GiB of text. Use shorter cells.");
  array.data.resize(size_bytes + kTextPaddingBytes);
  for (uint32_t at = 0; at < length; ++at) {
    const Bytes text = text_at(at, buffer);
    if (text.size > 0) std::memcpy(&array.data[array.offsets[at]], text.data, text.size);
  }
  return array;
}

}  // namespace serrate
