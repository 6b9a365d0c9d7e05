#pragma once

#include <array>
#include <cstdint>

#include "ops/parse.h"

namespace serrate {

/// Room for a sign and the 20 digits of the largest uint64.
using KeyBuffer = std::array<uint8_t, 24>;

SERRATE_HOST_DEVICE inline Bytes FormatInteger(Integer integer, KeyBuffer& buffer) {
  uint32_t at = sizeof(KeyBuffer);
  uint64_t rest = integer.magnitude;
  do {
    buffer[--at] = static_cast<uint8_t>('0' + rest % 10);
    rest /= 10;
  } while (rest != 0);
  if (integer.negative) buffer[--at] = '-';
  return {buffer.data() + at, static_cast<uint32_t>(sizeof(KeyBuffer)) - at};
}

/// Reads a value as an id. `NA` and its like are missing only as numbers, so here they are faults.
SERRATE_HOST_DEVICE inline Outcome ReadIntegerId(const Value& value, DecimalMark declared, Integer& integer) {
  const Outcome outcome = ReadInteger(value, declared, integer);
  const bool is_word = outcome == Outcome::kMissing && value.kind == Value::kText;
  return is_word || outcome == Outcome::kNotANumber ? Outcome::kNotAnInteger : outcome;
}

/// How text becomes a key.
enum class KeyType : uint8_t {
  kText,     // As it is.
  kInteger,  // It is read as an integer, so that `007` and `7.0` are the key `7`.
  kAuto,     // As it is, except that `7.0` is the key `7`, as the double is.
};

/// The key of text under KeyType::kAuto.
SERRATE_HOST_DEVICE inline Bytes WithoutZeroFraction(Bytes text) {
  uint32_t point = text.size;
  while (point > 0 && text.data[point - 1] == '0') --point;
  if (point == text.size || point < 2 || text.data[--point] != '.') return text;
  const uint32_t first = text.data[0] == '-' ? 1 : 0;
  if (first == point || (text.data[first] == '0' && first + 1 < point)) return text;
  for (uint32_t at = first; at < point; ++at) {
    if (!parsing::IsDigit(text.data[at])) return text;
  }
  return text.data[first] == '0' ? Bytes{text.data + first, 1} : Bytes{text.data, point};
}

/// How a leaf becomes a key.
struct KeyRule {
  KeyType type = KeyType::kText;
  bool has_fill = false;
  Bytes fill;

  /// For any type but kInteger.
  SERRATE_HOST_DEVICE Bytes KeyOf(Bytes text) const {
    return type == KeyType::kAuto ? WithoutZeroFraction(text) : text;
  }

  /// The key before filling. It may point into `buffer`.
  SERRATE_HOST_DEVICE Outcome Read(const Leaves& leaves, uint32_t leaf, KeyBuffer& buffer, Bytes& key) const {
    const Value value = ValueAt(leaves, leaf);
    if (value.kind == Value::kText && type != KeyType::kInteger) {
      key = KeyOf(value.text);
      return Outcome::kOk;
    }
    Integer integer;
    const Outcome outcome = ReadIntegerId(value, leaves.decimal, integer);
    if (outcome == Outcome::kOk) key = FormatInteger(integer, buffer);
    return outcome;
  }

  SERRATE_HOST_DEVICE Outcome ReadFilled(const Leaves& leaves, uint32_t leaf, KeyBuffer& buffer, Bytes& key) const {
    const Outcome outcome = Read(leaves, leaf, buffer, key);
    if (outcome != Outcome::kMissing || !has_fill) return outcome;
    key = fill;
    return Outcome::kOk;
  }
};

}  // namespace serrate
