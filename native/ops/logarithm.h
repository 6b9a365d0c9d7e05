#pragma once

#include <cstdint>

#include "core/host_device.h"
#include "ops/value.h"

namespace serrate {

/// ln(x + offset) to a relative error near 1e-12, so that it rounds to float32 within 1 ulp; NaN unless the sum is
/// positive and finite. It uses only correctly rounded operations, so every processor gives the same bits, and it has
/// no branches, so that loops over it vectorise.
SERRATE_HOST_DEVICE inline double LogOfSum(double x, double offset) {
  constexpr uint64_t kOne = 0x3FF0000000000000;
  constexpr uint64_t kRootHalf = 0x3FE6A09E667F3BCD;
  constexpr uint64_t kFraction = 0x000FFFFFFFFFFFFF;
  constexpr uint64_t kTwoTo52 = 0x4330000000000000;
  constexpr double kLn2 = 0.6931471805599453;

  // sum = 2^power * mantissa, with the mantissa between the square roots of 1/2 and 2.
  const double sum = x + offset;
  // Scaling every small sum up, exactly, makes subnormal ones normal.
  const uint64_t scaled = BitCast<uint64_t>(sum < 0x1p-64 ? sum * 0x1p64 : sum);
  const uint64_t shifted = scaled + (kOne - kRootHalf);
  const double power = BitCast<double>((shifted >> 52) | kTwoTo52) - (sum < 0x1p-64 ? 0x1p52 + 1087 : 0x1p52 + 1023);
  const auto mantissa = BitCast<double>((shifted & kFraction) + kRootHalf);

  // Near 1 the sum has lost the low digits of the smaller term, and those are the whole result.
  const double near_one = Magnitude(x) > Magnitude(offset) ? (x - 1) + offset : x + (offset - 1);
  const double excess = power == 0 ? near_one : mantissa - 1;

  // ln(1 + e) = 2 atanh(e / (2 + e)), by its series.
  const double s = excess / (2 + excess);
  const double z = s * s;
  const double z2 = z * z;
  const double series =
      (2 + z * (2.0 / 3)) + z2 * ((2.0 / 5 + z * (2.0 / 7)) + z2 * ((2.0 / 9 + z * (2.0 / 11)) + z2 * (2.0 / 13)));
  const double result = power * kLn2 + s * series;
  const double if_finite = sum < kInfinity ? result : kNan;
  return sum > 0 ? if_finite : kNan;
}

}  // namespace serrate
