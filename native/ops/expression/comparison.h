// How two values compare where either may be text, so that a text file and a typed one give the same answer.
#pragma once

#include <cstdint>

#include "ops/expression/arithmetic.h"

namespace serrate::comparison {

/// Whether text is a number as programs write one. `007` and `0e12`, which may be a hex id, are not.
SERRATE_HOST_DEVICE inline bool IsPlainNumber(Bytes text) {
  uint32_t at = text.data[0] == '-' ? 1 : 0;
  const auto take_digits = [&] {
    const uint32_t first = at;
    while (at < text.size && parsing::IsDigit(text.data[at])) ++at;
    return at - first;
  };
  const auto take = [&](uint8_t one, uint8_t other) {
    return at < text.size && (text.data[at] == one || text.data[at] == other) && ++at > 0;
  };
  const uint32_t digits = take_digits();
  if (digits == 0 || (digits > 1 && text.data[at - digits] == '0')) return false;
  if (take('.', ',') && take_digits() == 0) return false;
  return (!take('e', 'E') || (take('+', '-') && take_digits() > 0)) && at == text.size;
}

/// A plain number, a boolean or a time becomes a number. Other text stays as it is.
SERRATE_HOST_DEVICE inline Scalar Comparable(const Scalar& value) {
  if (value.kind != Scalar::kText) return value;
  if (parsing::Spells(value.text(), "true")) return value.WithFlag(true);
  if (parsing::Spells(value.text(), "false")) return value.WithFlag(false);
  if (Scalar seconds; !IsPlainNumber(value.text())) return ReadTime(value, seconds) ? seconds : value;
  const Scalar number = ToNumber(value);
  if (number.IsNumber()) return number;
  Integer whole;
  const bool is_wide = ReadInteger(value.ToValue(), DecimalMark::kPoint, whole) == Outcome::kOk && !whole.negative;
  return is_wide && static_cast<Outcome>(number.detail) == Outcome::kOutOfRange ? value.WithWide(whole) : value;
}

SERRATE_HOST_DEVICE inline int CompareBytes(Bytes a, Bytes b) {
  for (uint32_t at = 0; at < a.size && at < b.size; ++at) {
    if (a.data[at] != b.data[at]) return a.data[at] - b.data[at];
  }
  return static_cast<int>(a.size > b.size) - static_cast<int>(a.size < b.size);
}

/// For values that are neither missing nor faults. Returns false where one is a number and the other is not.
SERRATE_HOST_DEVICE inline bool Compare(const Scalar& a, const Scalar& b, int& order) {
  const Scalar x = Comparable(a);
  const Scalar y = Comparable(b);
  if ((x.kind == Scalar::kText) != (y.kind == Scalar::kText)) return false;
  order = x.kind == Scalar::kText ? CompareBytes(x.text(), y.text()) : arithmetic::Compare(x, y);
  return true;
}

SERRATE_HOST_DEVICE inline bool AreEqual(const Scalar& a, const Scalar& b) {
  if (a.kind == Scalar::kText && b.kind == Scalar::kText && a.text() == b.text()) return true;
  int order = 0;
  return Compare(a, b, order) && order == 0;
}

}  // namespace serrate::comparison
