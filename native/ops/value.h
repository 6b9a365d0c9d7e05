#pragma once

#include <cstdint>
#include <limits>

#include "core/column.h"

namespace serrate {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

SERRATE_HOST_DEVICE inline bool IsNan(double value) { return value != value; }
SERRATE_HOST_DEVICE inline double Magnitude(double value) {
  return BitCast<double>(BitCast<uint64_t>(value) & (UINT64_MAX >> 1));
}
SERRATE_HOST_DEVICE inline bool IsFinite(float value) {
  constexpr uint32_t kExponentBits = 0x7F800000;
  return (BitCast<uint32_t>(value) & kExponentBits) != kExponentBits;
}

/// Covers int64 and uint64. Zero is never negative.
struct Integer {
  uint64_t magnitude = 0;
  bool negative = false;
};

SERRATE_HOST_DEVICE inline Integer IntegerOf(int64_t value) {
  return {value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value), value < 0};
}

/// One leaf, whatever its type. Null, NaN and empty text are all missing.
struct Value {
  enum Kind : uint8_t { kMissing, kInteger, kReal, kText };
  Kind kind = kMissing;
  /// For a real: its type holds every integer up to 2 to this power.
  uint8_t exact_bits = 0;
  Integer integer;
  double real = 0;
  Bytes text;
};

SERRATE_HOST_DEVICE inline double HalfToDouble(uint16_t half) {
  const uint32_t exponent = (half >> 10) & 31U;
  const uint32_t fraction = half & 1023U;
  double magnitude = fraction == 0 ? kInfinity : kNan;
  if (exponent == 0) magnitude = fraction * 0x1p-24;
  if (exponent > 0 && exponent < 31) magnitude = (1024 + fraction) * 0x1p-25 * (1U << exponent);
  return (half >> 15) != 0 ? -magnitude : magnitude;
}

SERRATE_HOST_DEVICE inline Value IntegerValue(Integer integer) { return {.kind = Value::kInteger, .integer = integer}; }

SERRATE_HOST_DEVICE inline Value RealValue(double real, uint8_t exact_bits) {
  return {.kind = IsNan(real) ? Value::kMissing : Value::kReal, .exact_bits = exact_bits, .real = real};
}

SERRATE_HOST_DEVICE inline Value TextValue(Bytes text) {
  return {.kind = text.size == 0 ? Value::kMissing : Value::kText, .text = text};
}

SERRATE_HOST_DEVICE inline Value ValueAt(const Leaves& leaves, uint32_t leaf) {
  const uint32_t entry = leaves.EntryOf(leaf);
  if (entry == kNoIndex) return {};
  switch (leaves.type) {
    case LeafType::kText:
      return TextValue({leaves.data + leaves.begins[entry], leaves.ends[entry] - leaves.begins[entry]});
    case LeafType::kInt8:
      return IntegerValue(IntegerOf(leaves.As<int8_t>()[entry]));
    case LeafType::kUint8:
      return IntegerValue({leaves.As<uint8_t>()[entry]});
    case LeafType::kInt16:
      return IntegerValue(IntegerOf(leaves.As<int16_t>()[entry]));
    case LeafType::kUint16:
      return IntegerValue({leaves.As<uint16_t>()[entry]});
    case LeafType::kInt32:
      return IntegerValue(IntegerOf(leaves.As<int32_t>()[entry]));
    case LeafType::kUint32:
      return IntegerValue({leaves.As<uint32_t>()[entry]});
    case LeafType::kInt64:
      return IntegerValue(IntegerOf(leaves.As<int64_t>()[entry]));
    case LeafType::kUint64:
      return IntegerValue({leaves.As<uint64_t>()[entry]});
    case LeafType::kFloat16:
      return RealValue(HalfToDouble(leaves.As<uint16_t>()[entry]), 11);
    case LeafType::kFloat32:
      return RealValue(leaves.As<float>()[entry], 24);
    case LeafType::kFloat64:
      return RealValue(leaves.As<double>()[entry], 53);
    case LeafType::kNull:
    case LeafType::kScalar:
      break;
  }
  return {};
}

}  // namespace serrate
