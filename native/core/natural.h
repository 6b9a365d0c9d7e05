#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace serrate {

/// A whole number of any size, from 0 up. It is made to be simple, for a few sums a feature.
class Natural {
 public:
  using Wide = unsigned __int128;

  explicit Natural(Wide value = 0) {
    for (; value != 0; value >>= 32) digits_.push_back(static_cast<uint32_t>(value));
  }

  int bits() const {
    return digits_.empty() ? 0 : static_cast<int>(32 * digits_.size()) - std::countl_zero(digits_.back());
  }

  bool operator<(const Natural& other) const {
    if (digits_.size() != other.digits_.size()) return digits_.size() < other.digits_.size();
    return std::lexicographical_compare(digits_.rbegin(), digits_.rend(), other.digits_.rbegin(), other.digits_.rend());
  }

  Natural operator+(const Natural& other) const { return Plus(other, 1); }
  /// `other` must not be the greater.
  Natural operator-(const Natural& other) const { return Plus(other, -1); }

  Natural operator*(const Natural& other) const {
    Natural product;
    product.digits_.resize(digits_.size() + other.digits_.size());
    for (size_t i = 0; i < digits_.size(); ++i) {
      uint64_t carry = 0;
      for (size_t j = 0; j <= other.digits_.size(); ++j, carry >>= 32) {
        carry += product.digits_[i + j] + uint64_t{digits_[i]} * other.DigitAt(j);
        product.digits_[i + j] = static_cast<uint32_t>(carry);
      }
    }
    return product.Trimmed();
  }

  Natural operator<<(int shift) const {
    Natural shifted = *this * Natural(Wide{1} << (shift % 32));
    shifted.digits_.insert(shifted.digits_.begin(), shift / 32, 0);
    return shifted.Trimmed();
  }

  /// Rounded down. The quotient must fit, and the divisor must not be 0.
  Wide operator/(const Natural& divisor) const {
    Natural rest = *this;
    Wide quotient = 0;
    for (int bit = bits() - divisor.bits(); bit >= 0; --bit) {
      const Natural part = divisor << bit;
      if (rest < part) continue;
      rest = rest - part;
      quotient |= Wide{1} << bit;
    }
    return quotient;
  }

 private:
  uint32_t DigitAt(size_t place) const { return place < digits_.size() ? digits_[place] : 0; }

  Natural Plus(const Natural& other, int64_t sign) const {
    Natural sum;
    int64_t carry = 0;
    for (size_t place = 0; place <= std::max(digits_.size(), other.digits_.size()); ++place, carry >>= 32) {
      carry += DigitAt(place) + sign * other.DigitAt(place);
      sum.digits_.push_back(static_cast<uint32_t>(carry));
    }
    return sum.Trimmed();
  }

  Natural& Trimmed() {
    while (!digits_.empty() && digits_.back() == 0) digits_.pop_back();
    return *this;
  }

  /// In base 2^32, the lowest first, and with no leading zero.
  std::vector<uint32_t> digits_;
};

}  // namespace serrate
