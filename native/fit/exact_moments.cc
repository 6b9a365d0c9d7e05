#include "fit/exact_moments.h"

#include <cmath>

#include "ops/value.h"

namespace serrate {
namespace {

using Wide = Natural::Wide;

constexpr int kUnitBits = 1074;
constexpr uint64_t kInfiniteExponent = 0x7FF;
constexpr size_t kWordsPerExponent = 7;

/// mantissa * 2^power, with an even power.
struct Quotient {
  double mantissa;
  int power;
};

Quotient Divide(const Natural& numerator, const Natural& denominator) {
  // Well beyond a double's, so that the bits that are cut off hardly ever decide the rounding.
  constexpr int kQuotientBits = 80;
  const int power = (numerator.bits() - denominator.bits() - kQuotientBits) & ~1;
  const Wide quotient = power >= 0 ? numerator / (denominator << power) : (numerator << -power) / denominator;
  return {static_cast<double>(quotient), power};
}

}  // namespace

void ExactMoments::Add(std::span<const uint64_t> words, uint64_t count) {
  count_ += count;
  for (; words.size() >= kWordsPerExponent; words = words.subspan(kWordsPerExponent)) {
    const auto wide = [&](size_t first) { return words[first] | Wide{words[first + 1]} << 64; };
    const bool is_negative = words[2] >> 63 != 0;
    AddScaled(words[0], is_negative, Natural(is_negative ? -wide(1) : wide(1)),
              Natural(wide(3)) + (Natural(wide(5)) << 64));
  }
}

void ExactMoments::Add(double value, uint64_t times) {
  constexpr uint64_t kLeadingBit = uint64_t{1} << 52;
  const auto bits = BitCast<uint64_t>(value);
  const uint64_t exponent = bits >> 52 & kInfiniteExponent;
  const Natural mantissa((bits & (kLeadingBit - 1)) | (exponent == 0 ? 0 : kLeadingBit));
  count_ += times;
  AddScaled(exponent, value < 0, mantissa * Natural(times), mantissa * mantissa * Natural(times));
}

void ExactMoments::AddScaled(uint64_t biased_exponent, bool is_negative, const Natural& sum, const Natural& squares) {
  is_finite_ = is_finite_ && biased_exponent < kInfiniteExponent;
  if (!is_finite_) return;
  const int scale = biased_exponent == 0 ? 0 : static_cast<int>(biased_exponent) - 1;
  Natural& total = is_negative ? negative_ : positive_;
  total = total + (sum << scale);
  squares_ = squares_ + (squares << 2 * scale);
}

double ExactMoments::Mean() const {
  if (count_ == 0 || !is_finite_) return kNan;
  const auto [mantissa, power] = Divide(SumMagnitude(), Natural(count_));
  return std::ldexp(positive_ < negative_ ? -mantissa : mantissa, power - kUnitBits);
}

double ExactMoments::Deviation() const {
  const Natural count(count_);
  const Natural scaled_squares = squares_ * count;
  const Natural squared_sum = SumMagnitude() * SumMagnitude();
  if (count_ == 0 || !is_finite_ || scaled_squares < squared_sum) return kNan;
  const auto [mantissa, power] = Divide(scaled_squares - squared_sum, count * count);
  return std::ldexp(std::sqrt(mantissa), power / 2 - kUnitBits);
}

}  // namespace serrate
