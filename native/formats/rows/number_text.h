// Numbers as JavaScript writes them. Each function writes at `to`, and gives the end of the text. It may overwrite
// kTextSlackBytes more.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace serrate {

constexpr size_t kTextSlackBytes = 32;
/// Of any float, as in -0.0000012345678901234567.
constexpr size_t kMostFloatChars = 25;
constexpr uint32_t kEightDigitLimit = 100'000'000;
constexpr uint64_t kEightZeros = 0x3030303030303030;

inline char* PutText(std::string_view text, char* to) {
  if (!text.empty()) std::memcpy(to, text.data(), text.size());
  return to + text.size();
}

inline void PutWord(uint64_t word, char* to) { std::memcpy(to, &word, sizeof(word)); }

/// The digits of each number below 10,000, one a byte and the first in the lowest.
inline constexpr auto kFourDigits = [] {
  std::array<uint32_t, 10'000> digits = {};
  for (uint32_t at = 0; at < digits.size(); ++at) {
    digits[at] = at / 1000 | at / 100 % 10 << 8 | at / 10 % 10 << 16 | at % 10 << 24;
  }
  return digits;
}();

/// The same for a number below 10^8.
inline uint64_t EightDigits(uint32_t number) {
  return kFourDigits[number / 10'000] | uint64_t{kFourDigits[number % 10'000]} << 32;
}

char* PutLongUnsigned(uint64_t number, char* to);

inline char* PutUnsigned(uint64_t number, char* to) {
  if (number >= kEightDigitLimit) return PutLongUnsigned(number, to);
  const uint64_t digits = EightDigits(number);
  const int zero_bits = std::countr_zero(digits | uint64_t{1} << 56) & ~7;
  PutWord((digits | kEightZeros) >> zero_bits, to);
  return to + 8 - zero_bits / 8;
}

inline char* PutSigned(int64_t number, char* to) {
  if (number >= 0) return PutUnsigned(number, to);
  *to = '-';
  return PutUnsigned(0 - static_cast<uint64_t>(number), to + 1);
}

/// With zeros in front, up to that many digits.
char* PutPadded(uint64_t number, int digits, char* to);

/// The fewest digits that give the double back. A negative zero keeps its sign.
char* PutDouble(double number, char* to);

/// Few digits that give the float32 back, whether a reader parses them as one or by way of a double. An integer below
/// 2^53 has all its digits.
char* PutFloat(float number, char* to);

/// The text of a number, in a place of its own. Numbers are formatted several times as fast into these as one after
/// another, where each must wait for the length of the last.
struct ShortText {
  char* Put(char* to) const {
    char* const end = to + size;
    std::memcpy(to, this, sizeof(ShortText));
    return end;
  }

  std::array<char, 15> chars;
  /// 0 where it is left to be formatted in place, as a long one is.
  uint8_t size;
};

/// The most that `FormatShort` takes.
constexpr size_t kShortTextRun = 32;

/// As PutSigned does.
void FormatShort(std::span<const int32_t> numbers, ShortText* texts);

/// Formats floats as PutFloat does, and remembers recent ones: features that are made from counts repeat a few values.
class FloatFormatter {
 public:
  void FormatShort(std::span<const float> numbers, ShortText* texts);

 private:
  static constexpr int kSlotBits = 11;

  static size_t SlotOf(uint32_t bits) { return bits * 0x9E3779B1U >> (32 - kSlotBits); }

  /// Each slot starts with a NaN, whose text is of size 0.
  std::vector<uint32_t> bits_ = std::vector<uint32_t>(1 << kSlotBits, UINT32_MAX);
  std::vector<ShortText> texts_ = std::vector<ShortText>(1 << kSlotBits);
};

float FloatOfHalf(uint16_t bits);

/// A little-endian integer of up to 32 bytes in two's complement, divided by 10^scale.
char* PutDecimal(std::string_view bytes, int32_t scale, char* to);

}  // namespace serrate
