#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/host_device.h"

namespace serrate {

/// The exact sum and sum of squares of up to 2^64 doubles: integers, one set for each exponent. Being exact, they are
/// the same in any order. One thread at a time.
class Moments {
 public:
  void Add(double value, uint64_t times = 1) {
    const auto bits = BitCast<uint64_t>(value);
    const uint64_t exponent = bits >> 52 & 0x7FF;
    const uint64_t mantissa = (bits & kFractionBits) | (exponent == 0 ? 0 : kFractionBits + 1);
    Bin& bin = bins_[exponent];
    const auto magnitude = static_cast<int64_t>(mantissa);
    bin.sum += static_cast<__int128>((bits >> 63) == 0 ? magnitude : -magnitude) * times;
    const Wide square = static_cast<Wide>(mantissa) * mantissa;
    bin.square_lows += Wide{static_cast<uint64_t>(square)} * times;
    bin.square_highs += (square >> 64) * times;
  }

  /// For each exponent in use, 7 words: the biased exponent, then the low and high word of the sum of mantissas (two's
  /// complement), of the sum of the squares' low words, and of the sum of their high words.
  std::vector<uint64_t> Export() const {
    std::vector<uint64_t> words;
    for (uint64_t exponent = 0; exponent < bins_.size(); ++exponent) {
      const Bin& bin = bins_[exponent];
      if (bin.square_lows == 0 && bin.square_highs == 0) continue;
      words.push_back(exponent);
      for (const Wide wide : {static_cast<Wide>(bin.sum), bin.square_lows, bin.square_highs}) {
        words.insert(words.end(), {static_cast<uint64_t>(wide), static_cast<uint64_t>(wide >> 64)});
      }
    }
    return words;
  }

 private:
  using Wide = unsigned __int128;
  static constexpr uint64_t kFractionBits = (uint64_t{1} << 52) - 1;

  struct Bin {
    __int128 sum = 0;
    Wide square_lows = 0;
    Wide square_highs = 0;
  };

  std::array<Bin, 2048> bins_ = {};
};

}  // namespace serrate
