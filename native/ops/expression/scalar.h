#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "ops/expression/calendar.h"
#include "ops/key.h"
#include "ops/operator.h"

namespace serrate {

/// A value inside an expression. Each has a type of its own, as the cells of a text file do. A fault is a value too,
/// so that it makes a bad row only if the result depends on it.
struct Scalar {
  enum Kind : uint8_t { kMissing, kInteger, kReal, kText, kUnsigned, kFault };
  static constexpr uint16_t kNoInput = UINT16_MAX;

  /// An int64, a double, the address of text or a uint64 beyond int64. A fault has the text or double at fault.
  uint64_t bits = 0;
  uint32_t text_size = 0;
  Kind kind = kMissing;
  /// Text's DecimalMark, or a fault's Outcome.
  uint8_t detail = 0;
  /// The source's column that an error about it names.
  uint16_t input = kNoInput;

  SERRATE_HOST_DEVICE int64_t integer() const { return static_cast<int64_t>(bits); }
  /// For any kind of number.
  SERRATE_HOST_DEVICE double real() const {
    if (kind == kReal) return BitCast<double>(bits);
    return kind == kUnsigned ? static_cast<double>(bits) : static_cast<double>(integer());
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  SERRATE_HOST_DEVICE Bytes text() const { return {reinterpret_cast<const uint8_t*>(bits), text_size}; }
  SERRATE_HOST_DEVICE bool IsNumber() const { return kind == kInteger || kind == kReal; }

  /// These make a value that comes from the same column.
  SERRATE_HOST_DEVICE Scalar WithInteger(int64_t value) const {
    return {static_cast<uint64_t>(value), 0, kInteger, 0, input};
  }
  SERRATE_HOST_DEVICE Scalar WithFlag(bool value) const { return WithInteger(value ? 1 : 0); }
  SERRATE_HOST_DEVICE Scalar WithReal(double value) const { return {BitCast<uint64_t>(value), 0, kReal, 0, input}; }
  SERRATE_HOST_DEVICE Scalar WithText(Bytes value) const {
    return {reinterpret_cast<uintptr_t>(value.data), value.size, value.size == 0 ? kMissing : kText, detail, input};
  }

  /// A whole double is an integer wherever it is exact, so that 7.0 from pandas or JavaScript is the 7 of a text file.
  SERRATE_HOST_DEVICE Scalar WithNumber(double value) const {
    const bool is_whole = Magnitude(value) < 0x1p53 && static_cast<double>(static_cast<int64_t>(value)) == value;
    return is_whole ? WithInteger(static_cast<int64_t>(value)) : WithReal(value);
  }

  SERRATE_HOST_DEVICE Scalar WithWide(Integer value) const {
    if (value.magnitude <= uint64_t{INT64_MAX} + (value.negative ? 1 : 0)) {
      return WithInteger(static_cast<int64_t>(value.negative ? 0 - value.magnitude : value.magnitude));
    }
    if (!value.negative) return {value.magnitude, 0, kUnsigned, 0, input};
    return WithReal(-static_cast<double>(value.magnitude)).Fails(Outcome::kOutOfRange);
  }

  /// The fault that this value causes.
  SERRATE_HOST_DEVICE Scalar Fails(Outcome outcome) const {
    if (kind == kFault) return *this;
    return {kind == kText ? bits : BitCast<uint64_t>(real()), text_size, kFault, static_cast<uint8_t>(outcome), input};
  }

  SERRATE_HOST_DEVICE Value ToValue() const {
    if (kind == kMissing) return {};
    if (kind == kInteger) return IntegerValue(IntegerOf(integer()));
    if (kind == kUnsigned) return IntegerValue({bits});
    return text_size > 0 ? TextValue(text()) : RealValue(BitCast<double>(bits), 53);
  }

  /// As a key: text as KeyType::kAuto reads it, or the digits of an integer.
  SERRATE_HOST_DEVICE Outcome ToKey(KeyBuffer& buffer, Bytes& key) const {
    if (kind == kFault) return static_cast<Outcome>(detail);
    if (kind == kText) {
      key = WithoutZeroFraction(text());
      return Outcome::kOk;
    }
    Integer whole;
    const Outcome outcome = ReadInteger(ToValue(), DecimalMark::kPoint, whole);
    if (outcome == Outcome::kOk) key = FormatInteger(whole, buffer);
    return outcome;
  }
};

static_assert(sizeof(Scalar) == SizeOf(LeafType::kScalar));

/// Most cells of numbers are a few digits.
SERRATE_HOST_DEVICE inline bool ReadShortInteger(Bytes text, int64_t& value) {
  constexpr uint32_t kSafeDigits = 18;
  if (text.size > kSafeDigits) return false;
  value = 0;
  for (uint32_t at = 0; at < text.size; ++at) {
    if (!parsing::IsDigit(text.data[at])) return false;
    value = value * 10 + (text.data[at] - '0');
  }
  return true;
}

SERRATE_HOST_DEVICE inline bool ReadTime(const Scalar& text, Scalar& seconds) {
  Instant instant;
  if (!ParseIsoTime(text.text(), instant)) return false;
  seconds = text.WithNumber(static_cast<double>(instant.seconds) + instant.fraction);
  return true;
}

/// Digits too many for an int64 are a fault, as a double would round them.
SERRATE_HOST_DEVICE inline Scalar ParseNumber(const Scalar& value) {
  const Bytes text = value.text();
  Decimal decimal;
  const Outcome outcome = ParseDecimal(text, static_cast<DecimalMark>(value.detail), decimal);
  if (outcome == Outcome::kMissing) return {};
  if (Scalar seconds; outcome != Outcome::kOk) return ReadTime(value, seconds) ? seconds : value.Fails(outcome);
  bool is_float = false;
  for (uint32_t at = 0; at < text.size; ++at) is_float |= text.data[at] >= 'A';
  Integer whole;
  const Outcome as_whole = is_float ? Outcome::kNotAnInteger : ToInteger(decimal, whole);
  if (as_whole == Outcome::kNotAnInteger) return value.WithNumber(ToDouble(decimal));
  const Scalar number = value.WithWide(whole);
  return as_whole == Outcome::kOk && number.kind == Scalar::kInteger ? number : value.Fails(Outcome::kOutOfRange);
}

/// Text becomes a number, or a time in seconds.
[[gnu::always_inline]] SERRATE_HOST_DEVICE inline Scalar ToNumber(const Scalar& value) {
  if (value.kind == Scalar::kUnsigned) return value.Fails(Outcome::kOutOfRange);
  if (value.kind != Scalar::kText) return value;
  int64_t digits = 0;
  return ReadShortInteger(value.text(), digits) ? value.WithInteger(digits) : ParseNumber(value);
}

/// The values of an expression's column. A lone one stands for them all, as a constant does.
struct Scalars {
  const Scalar* values = nullptr;
  uint32_t stride = 0;

  Scalars() = default;
  explicit Scalars(const Leaves& leaves) : values(leaves.As<Scalar>()), stride(leaves.entry_count == 1 ? 0 : 1) {}
  SERRATE_HOST_DEVICE const Scalar& operator[](uint32_t leaf) const { return values[leaf * stride]; }
};

/// Gives `leaves` that many scalars in scratch memory, of which `stored` are stored, and returns them for writing.
template <Executor E>
Scalar* AllocateScalars(E& executor, Leaves& leaves, uint32_t count, uint32_t stored) {
  auto* scalars = Scratch<Scalar>(executor, stored);
  leaves = {.type = LeafType::kScalar,
            .decimal = leaves.decimal,
            .count = count,
            .entry_count = stored,
            .data = reinterpret_cast<const uint8_t*>(scalars)};
  return scalars;
}

/// The base of the operators of expressions. Their columns have no null lists.
struct ExpressionOperator : ShapingOperator {
  ExpressionOperator(const Params& params, Constants& /*constants*/) : spelling(params.Text("spelling")) {}

  /// For a column whose nesting it cannot take.
  template <Executor E>
  [[noreturn]] void Refuse(const NodeRun<E>& run, size_t operand, const std::string& cause_and_cure) const {
    Error error(ErrorCode::kBadData, Quoted(spelling) + ", in an expression, " + cause_and_cure);
    error.input = run.origins[run.inputs[operand]];
    throw std::move(error);
  }

  template <Executor E>
  void RefuseMap(const NodeRun<E>& run, size_t operand) const {
    if (run.Input(operand).weighted) Refuse(run, operand, "cannot take a map. Read it with lookup(map, key).");
  }

  /// As the user wrote it.
  std::string spelling;
};

}  // namespace serrate
