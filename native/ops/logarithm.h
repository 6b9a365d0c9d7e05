#pragma once

#include <cstdint>

#include "core/host_device.h"
#include "ops/value.h"

namespace serrate {

/// A positive number as 2^power * (1 + excess), with 1 + excess between the square roots of 1/2 and 2.
struct Reduced {
  double power;
  double excess;
};

/// For a normal, finite number above 0.
SERRATE_HOST_DEVICE inline Reduced Reduce(double number) {
  constexpr uint64_t kOne = 0x3FF0000000000000;
  constexpr uint64_t kRootHalf = 0x3FE6A09E667F3BCD;
  constexpr uint64_t kFraction = 0x000FFFFFFFFFFFFF;
  constexpr uint64_t kTwoTo52 = 0x4330000000000000;
  const uint64_t shifted = BitCast<uint64_t>(number) + (kOne - kRootHalf);
  return {BitCast<double>((shifted >> 52) | kTwoTo52) - (0x1p52 + 1023),
          BitCast<double>((shifted & kFraction) + kRootHalf) - 1};
}

/// ln(1 + excess) is twice the atanh of this.
SERRATE_HOST_DEVICE inline double RatioOf(double excess) { return excess / (2 + excess); }

/// The series of atanh, to a relative error under 1e-10.
SERRATE_HOST_DEVICE inline double LogFrom(double power, double ratio) {
  constexpr double kLn2 = 0.6931471805599453;
  const double z = ratio * ratio;
  const double z2 = z * z;
  const double series = (2 + z * (2.0 / 3)) + z2 * ((2.0 / 5 + z * (2.0 / 7)) + z2 * (2.0 / 9 + z * (2.0 / 11)));
  return power * kLn2 + ratio * series;
}

/// ln(x + offset), close enough to round to float32 within 1 ulp; NaN unless the sum is positive and finite. It uses
/// only correctly rounded operations, so every processor gives the same bits, and has no branches, so that loops over
/// it vectorise.
SERRATE_HOST_DEVICE inline double LogOfSum(double x, double offset) {
  const double sum = x + offset;
  // Scaling every tiny sum up, exactly, makes subnormal ones normal.
  const Reduced reduced = Reduce(sum < 0x1p-64 ? sum * 0x1p64 : sum);
  const double power = sum < 0x1p-64 ? reduced.power - 64 : reduced.power;
  // Near 1 the sum has lost the low digits of the smaller term, and those are the whole result.
  const double near_one = Magnitude(x) > Magnitude(offset) ? (x - 1) + offset : x + (offset - 1);
  const double result = LogFrom(power, RatioOf(power == 0 ? near_one : reduced.excess));
  const double if_finite = sum < kInfinity ? result : kNan;
  return sum > 0 ? if_finite : kNan;
}

}  // namespace serrate
