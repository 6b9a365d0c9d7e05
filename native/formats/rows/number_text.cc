#include "formats/rows/number_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace serrate {
namespace {

/// Enough to bring any float32 to nine digits before the point.
constexpr int kMostPower = 56;
constexpr int kMostPlainExponent = 20;

constexpr auto kPowersOfTen = [] {
  std::array<double, 2 * kMostPower + 1> powers = {};
  long double power = 1;
  for (int at = 0; at <= kMostPower; ++at, power *= 10) {
    powers[kMostPower + at] = static_cast<double>(power);
    powers[kMostPower - at] = static_cast<double>(1 / power);
  }
  return powers;
}();

/// Exact from 10^0 to 10^22, and otherwise within the last bit.
double PowerOfTen(int exponent) { return kPowersOfTen[kMostPower + exponent]; }

char* PutZeros(size_t count, char* to) { return std::fill_n(to, count, '0'); }

/// The digits end in no zero, and the first stands at 10^exponent. One above `most_exponent` is written as such.
char* PutDigits(std::string_view digits, int exponent, int most_exponent, char* to) {
  const bool is_scientific = exponent < -6 || exponent > most_exponent;
  if (!is_scientific && exponent < 0) return PutText(digits, PutZeros(-exponent - 1, PutText("0.", to)));
  const size_t whole = is_scientific ? 1 : exponent + 1;
  to = PutText(digits.substr(0, whole), to);
  to = digits.size() > whole ? PutText(digits.substr(whole), PutText(".", to)) : PutZeros(whole - digits.size(), to);
  return is_scientific ? PutSigned(exponent, PutText(exponent < 0 ? "e" : "e+", to)) : to;
}

struct NineDigits {
  uint32_t digits;
  /// Of the first digit.
  int exponent;
};

/// Rounds a positive float32 to the fewest of six to nine digits that lie safely nearer to it than to its neighbours.
inline NineDigits RoundedDigits(float number) {
  // Far more than the error of the arithmetic here, or of a reader's double.
  constexpr double kSafeHalf = 0.5 - 0x1p-25;
  const double value = number;
  const int binary_exponent = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52) - 1023;
  int exponent = binary_exponent * 1233 >> 12;
  exponent += value >= PowerOfTen(exponent + 1) ? 1 : 0;
  const double scale = PowerOfTen(8 - exponent);
  const double scaled = value * scale;
  const auto bits = std::bit_cast<uint32_t>(number);
  const double below = (value - std::bit_cast<float>(bits - 1)) * scale * kSafeHalf;
  // At a power of two, the next float is twice as far as the one before.
  const double above = (bits & 0x7FFFFF) == 0 && bits > 0x800000 ? 2 * below : below;
  const auto floor = [](double positive) { return static_cast<uint32_t>(static_cast<int64_t>(positive)); };
  const uint32_t whole = floor(scaled);
  const uint32_t least = floor(scaled - below) + 1;
  const uint32_t choices = floor(scaled + above) + 1 - least;
  uint32_t digits = floor(scaled + 0.5);
  const auto try_unit = [&](uint32_t unit) {
    const uint32_t rounded = (whole + unit / 2) / unit * unit;
    // Which length fits is as good as random, so this must not branch.
    digits ^= (digits ^ rounded) & (0 - static_cast<uint32_t>(rounded - least < choices));
  };
  try_unit(10);
  try_unit(100);
  try_unit(1000);
  return digits < 10 * kEightDigitLimit ? NineDigits{digits, exponent} : NineDigits{kEightDigitLimit, exponent + 1};
}

bool IsSafeInteger(float size) { return size < 0x1p53F && static_cast<float>(static_cast<int64_t>(size)) == size; }

[[gnu::noinline]] char* PutFarFromOne(char first, uint64_t rest, size_t count, int exponent, char* to) {
  std::array<char, 9> text = {first};
  PutWord(rest | kEightZeros, text.data() + 1);
  return PutDigits({text.data(), count}, exponent, count == text.size() ? 8 : kMostPlainExponent, to);
}

/// For a float that is no safe integer, so that digits follow any point.
inline char* PutRounded(NineDigits rounded, char* to) {
  const auto [digits, exponent] = rounded;
  const auto first = static_cast<char>('0' + digits / kEightDigitLimit);
  const uint64_t rest = EightDigits(digits % kEightDigitLimit);
  const size_t count = (std::bit_width(rest << 1 | 1) + 14) / 8;
  if (exponent < -6 || exponent > 6) return PutFarFromOne(first, rest, count, exponent, to);
  if (exponent < 0) {
    PutText("0.000000", to);
    to += 1 - exponent;
    *to = first;
    PutWord(rest | kEightZeros, to + 1);
    return to + count;
  }
  *to = first;
  PutWord(rest | kEightZeros, to + 1);
  to[exponent + 1] = '.';
  PutWord((rest | kEightZeros) >> (8 * exponent), to + exponent + 2);
  return to + count + 1;
}

/// Between these, a float's text and all that is overwritten after it fit a ShortText.
constexpr float kLeastShort = 0x1p-13F;
constexpr float kMostShort = 0x1p16F;

/// `rounded` is used only for a number between those.
void FormatRounded(float number, NineDigits rounded, ShortText& text) {
  const float size = std::abs(number);
  char* const begin = text.chars.data();
  *begin = '-';
  char* const to = begin + (std::signbit(number) ? 1 : 0);
  if (size < kEightDigitLimit && IsSafeInteger(size)) {
    text.size = PutUnsigned(static_cast<int64_t>(size), to) - begin;
  } else {
    text.size = size >= kLeastShort && size <= kMostShort ? PutRounded(rounded, to) - begin : 0;
  }
}

}  // namespace

char* PutLongUnsigned(uint64_t number, char* to) {
  to = PutUnsigned(number / kEightDigitLimit, to);
  PutWord(EightDigits(number % kEightDigitLimit) | kEightZeros, to);
  return to + 8;
}

char* PutPadded(uint64_t number, int digits, char* to) {
  while (--digits > 0 && static_cast<double>(number) < PowerOfTen(digits)) *to++ = '0';
  return PutUnsigned(number, to);
}

char* PutDouble(double number, char* to) {
  if (std::isnan(number)) return PutText("NaN", to);
  if (std::signbit(number)) *to++ = '-';
  number = std::abs(number);
  if (std::isinf(number)) return PutText("Infinity", to);
  if (number < 0x1p53 && static_cast<double>(static_cast<int64_t>(number)) == number) {
    return PutUnsigned(static_cast<int64_t>(number), to);
  }
  std::array<char, kMostFloatChars> text = {};
  char* first = text.data();
  char* const end = std::to_chars(first, first + text.size(), number, std::chars_format::scientific).ptr;
  char* const mark = end[-4] == 'e' ? end - 4 : end - 5;
  int exponent = 0;
  std::from_chars(mark + 2, end, exponent);
  if (first[1] == '.') {
    first[1] = first[0];
    ++first;
  }
  return PutDigits({first, mark}, mark[1] == '-' ? -exponent : exponent, kMostPlainExponent, to);
}

char* PutFloat(float number, char* to) {
  if (!std::isfinite(number)) return PutDouble(number, to);
  if (std::signbit(number)) *to++ = '-';
  number = std::abs(number);
  return IsSafeInteger(number) ? PutUnsigned(static_cast<int64_t>(number), to) : PutRounded(RoundedDigits(number), to);
}

void FormatShort(std::span<const int32_t> numbers, ShortText* texts) {
  for (const int32_t number : numbers) {
    texts->size = PutSigned(number, texts->chars.data()) - texts->chars.data();
    ++texts;
  }
}

void FloatFormatter::FormatShort(std::span<const float> numbers, ShortText* texts) {
  // A place is always written and only sometimes kept, so that no branch depends on what is remembered.
  std::array<uint8_t, kShortTextRun + 1> unknown;
  size_t count = 0;
  const uint32_t* const known_bits = bits_.data();
  const ShortText* const known_texts = texts_.data();
  for (size_t at = 0; at < numbers.size(); ++at) {
    const auto bits = std::bit_cast<uint32_t>(numbers[at]);
    texts[at] = known_texts[SlotOf(bits)];
    unknown[count] = at;
    count += known_bits[SlotOf(bits)] == bits ? 0 : 1;
  }
  // Rounded first and apart, so that the processor works on several at once.
  std::array<NineDigits, kShortTextRun> rounded;
  for (size_t at = 0; at < count; ++at) {
    rounded[at] = RoundedDigits(std::min(kMostShort, std::max(kLeastShort, std::abs(numbers[unknown[at]]))));
  }
  for (size_t at = 0; at < count; ++at) FormatRounded(numbers[unknown[at]], rounded[at], texts[unknown[at]]);
  for (const size_t at : std::span(unknown).first(count)) {
    const auto bits = std::bit_cast<uint32_t>(numbers[at]);
    bits_[SlotOf(bits)] = bits;
    texts_[SlotOf(bits)] = texts[at];
  }
}

float FloatOfHalf(uint16_t bits) {
  const uint32_t shifted = (bits & 0x7FFFU) << 13;
  const bool is_finite = (bits & 0x7C00) != 0x7C00;
  const float size = is_finite ? std::bit_cast<float>(shifted) * 0x1p112F : std::bit_cast<float>(shifted | 0x7F800000);
  return (bits & 0x8000) != 0 ? -size : size;
}

char* PutDecimal(std::string_view bytes, int32_t scale, char* to) {
  std::array<uint32_t, 8> words = {};
  size_t count = bytes.size() / sizeof(uint32_t);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (static_cast<int32_t>(words[count - 1]) < 0) {
    *to++ = '-';
    bool carries = true;
    for (size_t at = 0; at < count; ++at) {
      words[at] = ~words[at] + (carries ? 1 : 0);
      carries = carries && words[at] == 0;
    }
  }
  std::array<char, 80> text = {};
  char* const end = text.data() + text.size();
  char* first = end;
  while (true) {
    while (count > 0 && words[count - 1] == 0) --count;
    if (count == 0) break;
    uint64_t remainder = 0;
    for (size_t at = count; at-- > 0;) {
      remainder = remainder << 32 | words[at];
      words[at] = remainder / kEightDigitLimit;
      remainder %= kEightDigitLimit;
    }
    first -= 8;
    PutWord(EightDigits(remainder) | kEightZeros, first);
  }
  const std::string_view digits(std::find_if(first, end, [](char digit) { return digit != '0'; }), end);
  if (scale <= 0) return digits.empty() ? PutText("0", to) : PutZeros(-int64_t{scale}, PutText(digits, to));
  const size_t places = scale;
  if (digits.size() <= places) return PutText(digits, PutZeros(places - digits.size(), PutText("0.", to)));
  const size_t whole = digits.size() - places;
  return PutText(digits.substr(whole), PutText(".", PutText(digits.substr(0, whole), to)));
}

}  // namespace serrate
