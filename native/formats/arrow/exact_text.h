#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "core/host_device.h"

namespace serrate {

/// A fixed-width type that features read as text, as no leaf type holds its values exactly. A time is its seconds and a
/// decimal its value, with no zero at the end of a fraction, so that neither unit nor scale changes a key.
struct ExactText {
  static constexpr int32_t kMostScale = 76;
  static constexpr uint32_t kUuidBytes = 16;
  static constexpr uint32_t kMostWidthBytes = 32;

  uint32_t width_bytes = 0;
  /// A value is its signed integer times `factor`, over 10 to the power `scale`.
  int32_t scale = 0;
  int32_t factor = 1;
  bool is_uuid = false;

  /// None for any format but a timestamp's, a date's, a time's, a duration's, a decimal's and "uuid".
  static std::optional<ExactText> Of(std::string_view format) {
    constexpr int32_t kSecondsADay = 86400;
    if (format == "uuid") return ExactText{.width_bytes = kUuidBytes, .is_uuid = true};
    if (format == "tdD") return ExactText{.width_bytes = 4, .factor = kSecondsADay};
    if (format.starts_with("d:")) return OfDecimal(format);
    if (format.size() < 3 || format[0] != 't') return std::nullopt;
    const size_t unit = std::string_view("smun").find(format[2]);
    if (unit == std::string_view::npos || std::string_view("sdtD").find(format[1]) == std::string_view::npos) {
      return std::nullopt;
    }
    return ExactText{.width_bytes = format[1] == 't' && unit < 2 ? 4U : 8U, .scale = 3 * static_cast<int32_t>(unit)};
  }

  /// The most that Write touches: under 2.5 digits a byte, the factor's, a sign, and a point or zeros.
  uint32_t MostBytes() const { return width_bytes * 5 / 2 + 8 + static_cast<uint32_t>(std::max(scale, -scale)); }

  /// Returns the end of the text. `value` need not be aligned.
  char* Write(const uint8_t* value, char* to) const {
    if (is_uuid) return WriteUuid(value, to);
    const bool is_negative = value[width_bytes - 1] >= 0x80;
    if (is_negative) *to++ = '-';
    char* const end = WriteMagnitude(value, is_negative, to);
    return scale == 0 || *to == '0' ? end : PlacePoint(to, end);
  }

 private:
  static constexpr size_t kWordDigits = 20;

  static std::optional<ExactText> OfDecimal(std::string_view format) {
    std::array<int32_t, 3> numbers = {0, 0, 128};
    const char* at = format.data() + 1;
    const char* const end = format.data() + format.size();
    for (size_t read = 0; read < numbers.size() && at < end; ++read)
      at = std::from_chars(at + 1, end, numbers[read]).ptr;
    const auto [precision, places, bits] = numbers;
    if (at != end || places < -kMostScale || places > kMostScale) return std::nullopt;
    if (bits != 32 && bits != 64 && bits != 128 && bits != 256) return std::nullopt;
    return ExactText{.width_bytes = static_cast<uint32_t>(bits) / 8, .scale = places};
  }

  static char* WriteUuid(const uint8_t* value, char* to) {
    constexpr std::string_view kHex = "0123456789abcdef";
    for (uint32_t at = 0; at < kUuidBytes; ++at) {
      if (at == 4 || at == 6 || at == 8 || at == 10) *to++ = '-';
      *to++ = kHex[value[at] >> 4];
      *to++ = kHex[value[at] & 15];
    }
    return to;
  }

  char* WriteMagnitude(const uint8_t* value, bool is_negative, char* to) const {
    const uint64_t sign = is_negative ? UINT64_MAX : 0;
    const uint64_t low = width_bytes == 4 ? static_cast<uint64_t>(int64_t{LoadUnaligned<int32_t>(value)} * factor)
                                          : LoadUnaligned<uint64_t>(value);
    bool is_one_word = !is_negative || low != 0;
    for (uint32_t at = 8; at < width_bytes; at += 8) is_one_word &= LoadUnaligned<uint64_t>(value + at) == sign;
    return is_one_word ? WriteWord((low ^ sign) - sign, to) : WriteWords(value, is_negative, to);
  }

  static char* WriteWord(uint64_t word, char* to) { return std::to_chars(to, to + kWordDigits, word).ptr; }

  /// Divides by 10^19 until one word is left. The remainders are then the lower digits.
  char* WriteWords(const uint8_t* value, bool is_negative, char* to) const {
    using Wide = unsigned __int128;
    constexpr uint64_t kTenTo19 = 10000000000000000000U;
    constexpr size_t kRemainderDigits = 19;
    std::array<uint64_t, kMostWidthBytes / 8> words = {};
    size_t word_count = width_bytes / 8;
    std::memcpy(words.data(), value, width_bytes);
    bool carries = true;
    for (size_t at = 0; is_negative && at < word_count; ++at) {
      words[at] = ~words[at] + (carries ? 1 : 0);
      carries = carries && words[at] == 0;
    }
    std::array<uint64_t, kMostWidthBytes / 8> remainders = {};
    size_t remainder_count = 0;
    for (;;) {
      while (word_count > 1 && words[word_count - 1] == 0) --word_count;
      if (word_count == 1) break;
      uint64_t& remainder = remainders[remainder_count++];
      for (size_t at = word_count; at-- > 0;) {
        const Wide dividend = Wide{remainder} << 64 | words[at];
        words[at] = static_cast<uint64_t>(dividend / kTenTo19);
        remainder = static_cast<uint64_t>(dividend) - words[at] * kTenTo19;
      }
    }
    to = WriteWord(words[0], to);
    while (remainder_count-- > 0) {
      uint64_t rest = remainders[remainder_count];
      for (size_t at = kRemainderDigits; at-- > 0; rest /= 10) to[at] = static_cast<char>('0' + rest % 10);
      to += kRemainderDigits;
    }
    return to;
  }

  /// The digits are not all zeros.
  char* PlacePoint(char* digits, char* end) const {
    if (scale < 0) return std::fill_n(end, -scale, '0');
    ptrdiff_t places = scale;
    for (; places > 0 && end[-1] == '0'; --places) --end;
    if (places == 0) return end;
    const ptrdiff_t zeros = std::max<ptrdiff_t>(places + 1 - (end - digits), 0);
    if (zeros > 0) {
      std::copy_backward(digits, end, end + zeros);
      std::fill_n(digits, zeros, '0');
      end += zeros;
    }
    std::copy_backward(end - places, end, end + 1);
    end[-places] = '.';
    return end + 1;
  }
};

}  // namespace serrate
