// The arithmetic of expressions, on operands that are numbers. Integers stay exact until a fraction is needed.
#pragma once

#include <cstdint>

#include "ops/expression/elementary.h"
#include "ops/expression/scalar.h"

namespace serrate::arithmetic {

SERRATE_HOST_DEVICE inline bool AreIntegers(const Scalar& a, const Scalar& b) {
  return a.kind == Scalar::kInteger && b.kind == Scalar::kInteger;
}

SERRATE_HOST_DEVICE inline Scalar Finite(const Scalar& operand, double result) {
  return Magnitude(result) < kInfinity ? operand.WithReal(result) : operand.Fails(Outcome::kOverflow);
}

SERRATE_HOST_DEVICE inline Scalar Add(const Scalar& a, const Scalar& b) {
  if (!AreIntegers(a, b)) return Finite(a, a.real() + b.real());
  const uint64_t sum = a.bits + b.bits;
  const bool overflows = static_cast<int64_t>((a.bits ^ sum) & (b.bits ^ sum)) < 0;
  return overflows ? a.Fails(Outcome::kOverflow) : a.WithInteger(static_cast<int64_t>(sum));
}

SERRATE_HOST_DEVICE inline Scalar Subtract(const Scalar& a, const Scalar& b) {
  if (!AreIntegers(a, b)) return Finite(a, a.real() - b.real());
  const uint64_t difference = a.bits - b.bits;
  const bool overflows = static_cast<int64_t>((a.bits ^ b.bits) & (a.bits ^ difference)) < 0;
  return overflows ? a.Fails(Outcome::kOverflow) : a.WithInteger(static_cast<int64_t>(difference));
}

SERRATE_HOST_DEVICE inline Scalar Multiply(const Scalar& a, const Scalar& b) {
  if (!AreIntegers(a, b)) return Finite(a, a.real() * b.real());
  const Integer x = IntegerOf(a.integer());
  const Integer y = IntegerOf(b.integer());
  const Scalar product = a.WithWide({x.magnitude * y.magnitude, x.negative != y.negative});
  const bool fits = MultiplyHigh(x.magnitude, y.magnitude) == 0 && product.kind == Scalar::kInteger;
  return fits ? product : a.Fails(Outcome::kOverflow);
}

SERRATE_HOST_DEVICE inline Scalar Divide(const Scalar& a, const Scalar& b) {
  if (b.real() == 0) return b.Fails(Outcome::kDivisionByZero);
  if (!AreIntegers(a, b)) return Finite(a, a.real() / b.real());
  if (b.integer() == -1) return Multiply(a, b);
  if (Magnitude(a.real()) < 0x1p53) return a.WithNumber(a.real() / b.real());
  const int64_t whole = a.integer() / b.integer();
  const int64_t rest = a.integer() % b.integer();
  return rest == 0 ? a.WithInteger(whole)
                   : a.WithReal(static_cast<double>(whole) + static_cast<double>(rest) / b.real());
}

/// It has the sign of `a`.
SERRATE_HOST_DEVICE inline Scalar Remainder(const Scalar& a, const Scalar& b) {
  if (b.real() == 0) return b.Fails(Outcome::kDivisionByZero);
  if (!AreIntegers(a, b)) return Finite(a, fmod(a.real(), b.real()));
  return a.WithInteger(b.integer() == -1 ? 0 : a.integer() % b.integer());
}

/// floor(a / b), with no rounding in between.
SERRATE_HOST_DEVICE inline Scalar FloorDivide(const Scalar& a, const Scalar& b) {
  if (AreIntegers(a, b) && b.integer() != 0 && b.integer() != -1) {
    const int64_t rest = a.integer() % b.integer();
    return a.WithInteger(a.integer() / b.integer() - (rest != 0 && (rest < 0) != (b.integer() < 0) ? 1 : 0));
  }
  const Scalar quotient = Divide(a, b);
  return quotient.kind == Scalar::kReal ? a.WithNumber(floor(quotient.real())) : quotient;
}

SERRATE_HOST_DEVICE inline Scalar Power(const Scalar& a, const Scalar& b) {
  if (a.real() == 0 && b.real() < 0) return a.Fails(Outcome::kDivisionByZero);
  if (!AreIntegers(a, b) || b.integer() < 0) {
    if (Magnitude(a.real()) + Magnitude(b.real()) == kInfinity) return a.Fails(Outcome::kOverflow);
    const double power = elementary::Pow(a.real(), b.real());
    return IsNan(power) ? a.Fails(Outcome::kOutsideDomain) : Finite(a, power);
  }
  Scalar product = a.WithInteger(1);
  Scalar square = a;
  for (int64_t left = b.integer(); left > 0; left /= 2) {
    if (square.kind == Scalar::kFault || product.kind == Scalar::kFault) break;
    if (left % 2 == 1) product = Multiply(product, square);
    if (left > 1) square = Multiply(square, square);
  }
  return square.kind == Scalar::kFault || product.kind == Scalar::kFault ? a.Fails(Outcome::kOverflow) : product;
}

/// Halves go up, as in JavaScript.
SERRATE_HOST_DEVICE inline double Round(double x) { return x - floor(x) >= 0.5 ? floor(x) + 1 : floor(x); }

/// Below 0, 0 or above it, exactly. It takes a uint64 too.
SERRATE_HOST_DEVICE inline int Compare(const Scalar& a, const Scalar& b) {
  const auto order = [](auto x, auto y) { return static_cast<int>(x > y) - static_cast<int>(x < y); };
  if (AreIntegers(a, b)) return order(a.integer(), b.integer());
  const double real = a.real();
  if (real != b.real() || (a.kind == Scalar::kReal && b.kind == Scalar::kReal)) return order(real, b.real());
  // Both round to one whole double.
  if (real == 0x1p64) return order(a.kind == Scalar::kReal, b.kind == Scalar::kReal) * 2 + order(a.bits, b.bits);
  const auto exact = [real](const Scalar& own) {
    if (own.kind != Scalar::kReal) return own.bits;
    return real < 0 ? static_cast<uint64_t>(static_cast<int64_t>(real)) : static_cast<uint64_t>(real);
  };
  return order(exact(a), exact(b));
}

}  // namespace serrate::arithmetic
