#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/bytes.h"
#include "formats/rows/row_field.h"

namespace serrate::parquet::writing {

/// The least and the greatest value of a chunk, as plain bytes with no length.
struct Bounds {
  std::string least;
  std::string most;
};

/// The least and the greatest of some numbers, in the order of their field. There must be some.
template <class T>
std::pair<T, T> MinMaxOf(std::span<const T> values, RowField::Kind kind) {
  using Signed = std::make_signed_t<T>;
  constexpr Signed kLargest = std::numeric_limits<Signed>::max();
  const Signed always_flipped = kind == RowField::kUint ? ~kLargest : 0;
  const Signed flipped_if_negative = kind == RowField::kFloat ? kLargest : 0;
  // Gives bits that sort as signed integers do, and is its own inverse.
  const auto flip = [&](Signed bits) -> Signed {
    return bits ^ always_flipped ^ (bits >> (8 * sizeof(T) - 1) & flipped_if_negative);
  };
  Signed least = kLargest;
  Signed most = ~kLargest;
  for (const T value : values) {
    least = std::min(least, flip(value));
    most = std::max(most, flip(value));
  }
  return {flip(least), flip(most)};
}

/// None where a float is NaN, as readers would otherwise skip it when they filter.
template <class T>
std::optional<Bounds> NumberBounds(std::pair<T, T> min_max, RowField::Kind kind) {
  auto [least, most] = min_max;
  if (kind == RowField::kFloat) {
    constexpr T kSign = T{1} << (8 * sizeof(T) - 1);
    constexpr T kInfinity = static_cast<T>(sizeof(T) == 2 ? 0x7C00 : sizeof(T) == 4 ? 0x7F800000 : 0x7FF0000000000000);
    if (static_cast<T>(least & ~kSign) > kInfinity || static_cast<T>(most & ~kSign) > kInfinity) return std::nullopt;
    if (least == 0) least = kSign;
    if (most == kSign) most = 0;
  }
  const auto bytes_of = [](T value) { return std::string(reinterpret_cast<const char*>(&value), sizeof(T)); };
  return Bounds{bytes_of(least), bytes_of(most)};
}

/// There must be some values. Long text has no bounds, as every reader loads the whole footer.
inline std::optional<Bounds> ByteArrayBounds(std::span<const std::string_view> values, RowField::Kind kind) {
  constexpr size_t kMostBoundBytes = 256;
  if (kind == RowField::kFloat) {
    std::vector<uint16_t> halves;
    halves.reserve(values.size());
    for (const std::string_view value : values) halves.push_back(LoadUnaligned<uint16_t>(BytesOf(value).data));
    return NumberBounds(MinMaxOf<uint16_t>(halves, kind), kind);
  }
  const auto [least, most] = std::ranges::minmax(values, [&](std::string_view a, std::string_view b) {
    const bool differ_in_sign = kind == RowField::kDecimal && ((a[0] ^ b[0]) & 0x80) != 0;
    return differ_in_sign ? a > b : a < b;
  });
  if (std::max(least.size(), most.size()) > kMostBoundBytes) return std::nullopt;
  return Bounds{std::string(least), std::string(most)};
}

}  // namespace serrate::parquet::writing
