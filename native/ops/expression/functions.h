#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/random.h"
#include "ops/expression/comparison.h"
#include "ops/hash.h"

namespace serrate {

/// Those that take a value of each operand. The first few decide for themselves what a missing operand gives.
enum class Function : uint8_t {
  kAnd,
  kOr,
  kChoose,
  kCoalesce,
  kEqual,
  kUnequal,
  kLess,
  kAtMost,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kRemainder,
  kPow,
  kMin,
  kMax,
  kNot,
  kNegate,
  kAbs,
  kFloor,
  kCeil,
  kRound,
  kSqrt,
  kLog,
  kExp,
  kSin,
  kCos,
  /// Its operand, which must be a time.
  kTime,
  kYear,
  kMonth,
  kDay,
  kHour,
  kWeekday,
  kHash,
  kRandom,
};

constexpr size_t kFunctionCount = static_cast<size_t>(Function::kRandom) + 1;

/// In that order.
constexpr std::array<std::string_view, kFunctionCount> kFunctionNames = {
    "and",      "or",       "choose", "coalesce",    "equal",     "unequal", "less",    "atMost", "add",
    "subtract", "multiply", "divide", "floorDivide", "remainder", "pow",     "min",     "max",    "not",
    "negate",   "abs",      "floor",  "ceil",        "round",     "sqrt",    "log",     "exp",    "sin",
    "cos",      "time",     "year",   "month",       "day",       "hour",    "weekday", "hash",   "random"};

/// A function with its constants.
struct FunctionRule {
  Function function = Function::kAnd;
  ZoneView zone;
  uint64_t seed = 0;

  /// An operand that it does not have must be the first again. `kFunction` is `function`.
  template <Function kFunction>
  SERRATE_HOST_DEVICE Scalar Apply(const Scalar& a, const Scalar& b, const Scalar& c) const {
    using enum Function;
    if constexpr (kFunction == kAnd || kFunction == kOr) {
      if (arithmetic::AreIntegers(a, b)) {
        return a.WithFlag(kFunction == kOr ? (a.bits | b.bits) != 0 : (a.bits != 0) & (b.bits != 0));
      }
      // As in SQL, one operand can settle it whatever the other is.
      const auto settles = [](const Scalar& own) { return own.IsNumber() && (own.real() != 0) == (kFunction == kOr); };
      if (settles(a) || settles(b)) return a.WithFlag(kFunction == kOr);
    } else if constexpr (kFunction == kChoose) {
      return a.kind == Scalar::kFault ? a : a.IsNumber() && a.real() != 0 ? b : c;
    } else if constexpr (kFunction == kCoalesce) {
      return a.kind == Scalar::kMissing ? b : a;
    }
    if (a.kind == Scalar::kFault || b.kind == Scalar::kFault) return a.kind == Scalar::kFault ? a : b;
    if (a.kind == Scalar::kMissing || b.kind == Scalar::kMissing) return {};
    return OfPresent(kFunction, a, b);
  }

 private:
  [[gnu::always_inline]] SERRATE_HOST_DEVICE inline Scalar OfPresent(Function which, const Scalar& a,
                                                                     const Scalar& b) const {
    using namespace arithmetic;
    const bool is_integer = a.kind == Scalar::kInteger;
    switch (which) {
      case Function::kAnd:
      case Function::kOr:
      case Function::kChoose:
      case Function::kCoalesce:
        return a.WithFlag(which == Function::kAnd);
      case Function::kEqual:
      case Function::kUnequal:
        return a.WithFlag((AreIntegers(a, b) ? a.bits == b.bits : comparison::AreEqual(a, b)) ==
                          (which == Function::kEqual));
      case Function::kLess:
      case Function::kAtMost: {
        int order = 0;
        if (a.IsNumber() && b.IsNumber()) {
          order = Compare(a, b);
        } else if (!comparison::Compare(a, b, order)) {
          return (a.input == Scalar::kNoInput ? b : a).Fails(Outcome::kIncomparable);
        }
        return a.WithFlag(which == Function::kLess ? order < 0 : order <= 0);
      }
      case Function::kAdd:
        return Add(a, b);
      case Function::kSubtract:
        return Subtract(a, b);
      case Function::kMultiply:
        return Multiply(a, b);
      case Function::kDivide:
        return Divide(a, b);
      case Function::kFloorDivide:
        return FloorDivide(a, b);
      case Function::kRemainder:
        return Remainder(a, b);
      case Function::kPow:
        return Power(a, b);
      case Function::kMin:
        return Compare(a, b) <= 0 ? a : b;
      case Function::kMax:
        return Compare(a, b) >= 0 ? a : b;
      case Function::kNot:
        return a.WithFlag(a.real() == 0);
      case Function::kNegate:
      case Function::kAbs:
        if (which == Function::kAbs && a.real() >= 0) return a;
        return is_integer ? Multiply(a, a.WithInteger(-1)) : a.WithReal(0 - a.real());
      case Function::kFloor:
        return is_integer ? a : a.WithNumber(floor(a.real()));
      case Function::kCeil:
        return is_integer ? a : a.WithNumber(ceil(a.real()));
      case Function::kRound:
        return is_integer ? a : a.WithNumber(Round(a.real()));
      case Function::kSqrt:
        return a.real() < 0 ? a.Fails(Outcome::kOutsideDomain) : Finite(a, sqrt(a.real()));
      case Function::kLog:
        if (a.real() <= 0 || a.real() == kInfinity) return a.Fails(Outcome::kOutsideDomain);
        return a.WithReal(elementary::Log(a.real()));
      case Function::kExp:
        return Finite(a, elementary::Exp(a.real()));
      case Function::kSin:
      case Function::kCos:
        if (Magnitude(a.real()) > elementary::kLargestAngle) return a.Fails(Outcome::kOutsideDomain);
        return a.WithReal(elementary::Sine(a.real(), which == Function::kCos ? 1 : 0));
      case Function::kTime:
      case Function::kYear:
      case Function::kMonth:
      case Function::kDay:
      case Function::kHour:
      case Function::kWeekday:
        return PartOfTime(which, a);
      case Function::kHash: {
        KeyBuffer buffer;
        Bytes key;
        const Outcome outcome = a.ToKey(buffer, key);
        return outcome == Outcome::kOk ? a.WithReal(Uniform(Murmur64a(key))) : a.Fails(outcome);
      }
      case Function::kRandom:
        return a.WithReal(Uniform(a.bits));
    }
    return {};
  }

  SERRATE_HOST_DEVICE Scalar PartOfTime(Function which, const Scalar& time) const {
    constexpr int64_t kSecondsInHour = 3600;
    /// The first day of year 1 was a Monday.
    constexpr int64_t kDaysFromYear1To1970 = 719'162;
    if (Magnitude(time.real()) >= 0x1p53) return time.Fails(Outcome::kNotATime);
    int64_t seconds = time.kind == Scalar::kInteger ? time.integer() : static_cast<int64_t>(floor(time.real()));
    if (!zone.ToLocal(seconds)) return time.Fails(Outcome::kNotATime);
    if (which == Function::kTime) return time;
    const auto since_year_1 = static_cast<uint64_t>(seconds + kDaysFromYear1To1970 * kSecondsInDay);
    if (which == Function::kHour) return time.WithInteger(static_cast<int64_t>(since_year_1 / kSecondsInHour % 24));
    const auto days = static_cast<int64_t>(since_year_1 / kSecondsInDay);
    if (which == Function::kWeekday) return time.WithInteger(days % 7);
    const Date date = DateOf(days - kDaysFromYear1To1970);
    return time.WithInteger(which == Function::kYear ? date.year : which == Function::kMonth ? date.month : date.day);
  }

  /// In [0, 1). Saved encoders depend on it.
  SERRATE_HOST_DEVICE double Uniform(uint64_t hash) const {
    return static_cast<double>(RandomKey{hash}[seed].bits >> 11) * 0x1p-53;
  }
};

}  // namespace serrate
