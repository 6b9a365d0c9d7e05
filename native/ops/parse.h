#pragma once

#include <cstdint>

#include "core/column.h"
#include "ops/faults.h"
#include "ops/value.h"

namespace serrate {

/// A number as written: digits times a power of ten.
struct Decimal {
  uint64_t digits = 0;
  int32_t exponent = 0;
  bool negative = false;
  /// Digits other than 0 were dropped because there were too many.
  bool rounded = false;
};

namespace parsing {

/// Past any double, yet far from overflowing an int32 when the places of a 16 MiB number are added.
constexpr int32_t kHugeExponent = 100000000;

SERRATE_HOST_DEVICE inline bool IsDigit(uint8_t byte) { return static_cast<uint8_t>(byte - '0') < 10; }

SERRATE_HOST_DEVICE inline Bytes Trim(Bytes text) {
  while (text.size > 0 && text.data[0] == ' ') text = {text.data + 1, text.size - 1};
  while (text.size > 0 && text.data[text.size - 1] == ' ') --text.size;
  return text;
}

/// Whether `text` is `lower` in any case.
SERRATE_HOST_DEVICE inline bool Spells(Bytes text, const char* lower) {
  for (uint32_t i = 0; i < text.size; ++i) {
    const uint8_t byte = text.data[i];
    const int folded = byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
    if (lower[i] == 0 || folded != lower[i]) return false;
  }
  return lower[text.size] == 0;
}

/// The characters that mark the fraction and separate thousands.
struct Marks {
  uint8_t fraction = '.';
  uint8_t group = ',';
  bool ambiguous = false;
};

SERRATE_HOST_DEVICE inline Marks FindMarks(Bytes text, DecimalMark declared) {
  constexpr Marks kPointMarks{'.', ','};
  constexpr Marks kCommaMarks{',', '.'};
  if (declared == DecimalMark::kPoint) return kPointMarks;
  if (declared == DecimalMark::kComma) return kCommaMarks;
  uint32_t commas = 0;
  uint32_t points = 0;
  uint32_t last = 0;
  for (uint32_t i = 0; i < text.size; ++i) {
    if (text.data[i] != ',' && text.data[i] != '.') continue;
    ++(text.data[i] == ',' ? commas : points);
    last = i;
  }
  if (commas != 1 || text.data[last] != ',') return kPointMarks;
  if (points > 0) return {',', '.', declared == DecimalMark::kPointAssumed};
  const bool could_group = last >= 1 && last <= 3 && text.data[0] != '0' && text.size - last == 4;
  return {',', '.', could_group || declared == DecimalMark::kPointAssumed};
}

SERRATE_HOST_DEVICE inline void AppendDigit(Decimal& number, uint32_t digit, bool in_fraction, bool& full) {
  constexpr uint64_t kLastSafe = UINT64_MAX / 10;
  full = full || number.digits > kLastSafe || (number.digits == kLastSafe && digit > UINT64_MAX % 10);
  if (full) {
    number.rounded = number.rounded || digit != 0;
    if (!in_fraction) ++number.exponent;
  } else {
    number.digits = number.digits * 10 + digit;
    if (in_fraction) --number.exponent;
  }
}

/// Reads digits and marks from the start of `text`, and returns how many bytes they take; 0 if they are no number.
SERRATE_HOST_DEVICE inline uint32_t ReadDigits(Bytes text, Marks marks, Decimal& number) {
  bool full = false;
  bool grouped = false;
  uint32_t run = 0;
  uint32_t at = 0;
  for (; at < text.size; ++at) {
    if (IsDigit(text.data[at])) {
      AppendDigit(number, text.data[at] - '0', false, full);
      ++run;
    } else if (text.data[at] == marks.group) {
      if (grouped ? run != 3 : run == 0 || run > 3 || text.data[0] == '0') return 0;
      grouped = true;
      run = 0;
    } else {
      break;
    }
  }
  if (grouped && run != 3) return 0;
  if (at < text.size && text.data[at] == marks.fraction) {
    for (++at; at < text.size && IsDigit(text.data[at]); ++at, ++run) {
      AppendDigit(number, text.data[at] - '0', true, full);
    }
  }
  return run > 0 ? at : 0;
}

/// Reads all of `text` as an exponent such as `e-3`.
SERRATE_HOST_DEVICE inline bool ReadExponent(Bytes text, Decimal& number) {
  if (text.size < 2 || (text.data[0] != 'e' && text.data[0] != 'E')) return false;
  const bool negative = text.data[1] == '-';
  uint32_t at = negative || text.data[1] == '+' ? 2 : 1;
  if (at == text.size) return false;
  int32_t exponent = 0;
  for (; at < text.size; ++at) {
    if (!IsDigit(text.data[at])) return false;
    if (exponent < kHugeExponent) exponent = exponent * 10 + (text.data[at] - '0');
  }
  number.exponent += negative ? -exponent : exponent;
  return true;
}

}  // namespace parsing

/// Whether text stands for a missing number.
SERRATE_HOST_DEVICE inline bool SpellsMissing(Bytes text) {
  using parsing::Spells;
  text = parsing::Trim(text);
  if (text.size == 0) return true;
  if (text.size > 4 || parsing::IsDigit(text.data[0])) return false;
  return Spells(text, "na") || Spells(text, "n/a") || Spells(text, "nan") || Spells(text, "null") ||
         Spells(text, "\\n");
}

/// The one number grammar. It is ours because a kernel cannot call the C library, and both processors must agree.
SERRATE_HOST_DEVICE inline Outcome ParseDecimal(Bytes text, DecimalMark declared, Decimal& number) {
  using parsing::Spells;
  if (SpellsMissing(text)) return Outcome::kMissing;
  text = parsing::Trim(text);
  number = {.negative = text.data[0] == '-'};
  if (Spells(text, "true") || Spells(text, "false")) {
    number.digits = text.size == 4 ? 1 : 0;
    return Outcome::kOk;
  }
  if (number.negative || text.data[0] == '+') text = {text.data + 1, text.size - 1};
  if (Spells(text, "inf") || Spells(text, "infinity")) {
    number.digits = 1;
    number.exponent = parsing::kHugeExponent;
    return Outcome::kOk;
  }
  const parsing::Marks marks = parsing::FindMarks(text, declared);
  const uint32_t used = parsing::ReadDigits(text, marks, number);
  if (used == 0 || (used < text.size && !parsing::ReadExponent({text.data + used, text.size - used}, number))) {
    return Outcome::kNotANumber;
  }
  return marks.ambiguous ? Outcome::kAmbiguousComma : Outcome::kOk;
}

/// Correctly rounded for up to 15 digits and exponents up to 22 in size, and within a few ulp of a double otherwise.
SERRATE_HOST_DEVICE inline double ToDouble(const Decimal& number) {
  constexpr int32_t kExactPowers = 22;
  auto value = static_cast<double>(number.digits);
  int32_t left = number.exponent < 0 ? -number.exponent : number.exponent;
  while (left > 0 && value != 0 && value != kInfinity) {
    const int32_t step = left < kExactPowers ? left : kExactPowers;
    double power = 1;
    for (int32_t i = 0; i < step; ++i) power *= 10;
    value = number.exponent < 0 ? value / power : value * power;
    left -= step;
  }
  return number.negative ? -value : value;
}

SERRATE_HOST_DEVICE inline Outcome ToInteger(Decimal number, Integer& integer) {
  if (number.rounded) return number.exponent > 0 ? Outcome::kOutOfRange : Outcome::kNotAnInteger;
  for (; number.exponent < 0 && number.digits != 0; ++number.exponent, number.digits /= 10) {
    if (number.digits % 10 != 0) return Outcome::kNotAnInteger;
  }
  for (; number.exponent > 0 && number.digits != 0; --number.exponent, number.digits *= 10) {
    if (number.digits > UINT64_MAX / 10) return Outcome::kOutOfRange;
  }
  integer = {number.digits, number.negative && number.digits != 0};
  return Outcome::kOk;
}

SERRATE_HOST_DEVICE inline Outcome ReadNumber(const Value& value, DecimalMark declared, double& number) {
  if (value.kind == Value::kMissing) return Outcome::kMissing;
  if (value.kind == Value::kText) {
    Decimal decimal;
    const Outcome outcome = ParseDecimal(value.text, declared, decimal);
    if (outcome == Outcome::kOk) number = ToDouble(decimal);
    return outcome;
  }
  const auto magnitude = static_cast<double>(value.integer.magnitude);
  number = value.kind == Value::kReal ? value.real : value.integer.negative ? -magnitude : magnitude;
  return Outcome::kOk;
}

/// Never rounds: a fraction is refused, and so is a float so large that it may have been rounded already.
SERRATE_HOST_DEVICE inline Outcome ReadInteger(const Value& value, DecimalMark declared, Integer& integer) {
  if (value.kind == Value::kMissing) return Outcome::kMissing;
  if (value.kind == Value::kText) {
    Decimal decimal;
    const Outcome outcome = ParseDecimal(value.text, declared, decimal);
    return outcome == Outcome::kOk ? ToInteger(decimal, integer) : outcome;
  }
  integer = value.integer;
  if (value.kind == Value::kReal) {
    if (Magnitude(value.real) > static_cast<double>(uint64_t{1} << value.exact_bits)) return Outcome::kInexactInteger;
    const auto whole = static_cast<int64_t>(value.real);
    if (static_cast<double>(whole) != value.real) return Outcome::kNotAnInteger;
    integer = IntegerOf(whole);
  }
  return Outcome::kOk;
}

}  // namespace serrate
