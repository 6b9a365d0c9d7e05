// Functions of doubles, to a few units in the last place. They use only correctly rounded operations, so every
// processor gives the same bits, which no two math libraries do.
#pragma once

#include <cmath>
#include <cstdint>

#include "ops/logarithm.h"

namespace serrate::elementary {

/// The first part has 32 bits, so its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e42fee00000p-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

/// Past this, the multiples of a quarter turn are no longer exact.
constexpr double kLargestAngle = 0x1p32;

/// For a finite number above 0, by the series of atanh.
SERRATE_HOST_DEVICE inline double Log(double x) {
  const bool is_tiny = x < 0x1p-64;
  const Reduced reduced = Reduce(is_tiny ? x * 0x1p64 : x);
  const double power = reduced.power - (is_tiny ? 64 : 0);
  const double ratio = RatioOf(reduced.excess);
  const double z = ratio * ratio;
  double tail = 0;
  for (int odd = 21; odd >= 3; odd -= 2) tail = (tail + 2.0 / odd) * z;
  // Twice the ratio is the excess, which is exact, less a small correction.
  return power * kLn2High + (reduced.excess - (ratio * (reduced.excess - tail) - power * kLn2Low));
}

SERRATE_HOST_DEVICE inline double TwoTo(int64_t power) { return BitCast<double>((power + 1023) << 52); }

SERRATE_HOST_DEVICE inline double Exp(double x) {
  constexpr double kPastDoubles = 750;
  if (Magnitude(x) > kPastDoubles) return x > 0 ? kInfinity : 0;
  const double power = floor(x / kLn2High + 0.5);
  const double rest = (x - power * kLn2High) - power * kLn2Low;
  double series = 1;
  for (int term = 14; term >= 1; --term) series = 1 + series * (rest * (1.0 / term));
  const auto whole = static_cast<int64_t>(power);
  return series * TwoTo(whole / 2) * TwoTo(whole - whole / 2);
}

/// NaN where it is not a real number.
SERRATE_HOST_DEVICE inline double Pow(double base, double exponent) {
  constexpr double kMostFactors = 64;
  const bool is_whole = floor(exponent) == exponent;
  if (is_whole && Magnitude(exponent) <= kMostFactors) {
    double product = 1;
    for (auto left = static_cast<uint32_t>(Magnitude(exponent)); left > 0; left /= 2, base *= base) {
      if (left % 2 == 1) product *= base;
    }
    return exponent < 0 ? 1 / product : product;
  }
  if (base < 0 && !is_whole) return kNan;
  if (base == 0) return exponent > 0 ? 0 : kInfinity;
  if (exponent == 0.5) return sqrt(base);
  const double magnitude = Exp(exponent * Log(Magnitude(base)));
  return base < 0 && floor(exponent / 2) * 2 != exponent ? -magnitude : magnitude;
}

/// sin(x + quarter_turns × π/2), for x within kLargestAngle.
SERRATE_HOST_DEVICE inline double Sine(double x, int64_t quarter_turns) {
  const double turns = floor(x * 0x1.45f306dc9c883p-1 + 0.5);
  // π/2 in parts of 21 bits, and the rest.
  const double rest =
      x - turns * 0x1.921fbp+0 - turns * 0x1.5110bp-22 - turns * 0x1.18469p-44 - turns * 0x1.13198a2e03707p-65;
  const int64_t quadrant = (static_cast<int64_t>(turns) + quarter_turns) & 3;
  const double z = rest * rest;
  double sine = 1;
  double cosine = 1;
  for (int even = 18; even >= 2; even -= 2) {
    sine = 1 - sine * (z * (1.0 / (even * (even + 1))));
    cosine = 1 - cosine * (z * (1.0 / (even * (even - 1))));
  }
  const double value = quadrant % 2 == 0 ? rest * sine : cosine;
  return quadrant >= 2 ? -value : value;
}

}  // namespace serrate::elementary
