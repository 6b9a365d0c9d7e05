#include "fit/text_kind.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/parse.h"

namespace serrate {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kAny = std::string_view::npos;

/// Each call takes what it matches from the front of the text, and takes nothing where it fails.
struct Scanner {
  std::string_view rest;

  bool Run(std::string_view set, size_t least = 1, size_t most = 1) {
    const std::string_view front = rest.substr(0, most);
    const size_t size = std::min(front.find_first_not_of(set), front.size());
    if (size >= least) rest.remove_prefix(size);
    return size >= least;
  }

  bool Digits(size_t least, size_t most) { return Run(kDigits, least, most); }
  bool IsAtEnd() const { return rest.empty(); }
};

bool IsZone(Scanner text) {
  for (const char* word : {"", "am", "pm", "z", "utc"}) {
    if (parsing::Spells(BytesOf(text.rest), word)) return true;
  }
  if (!text.Run("+-") || !text.Digits(2, 2)) return false;
  text.Run(":");
  text.Digits(2, 2);
  return text.IsAtEnd();
}

bool IsClock(Scanner text) {
  const bool is_two_digit_hour = text.rest.find(':') == 2;
  if (is_two_digit_hour && !text.Run("012")) return false;
  if (!text.Digits(1, 1) || !text.Run(":") || !text.Run("012345") || !text.Digits(1, 1)) return false;
  if (text.Run(":")) {
    if (!text.Run("0123456") || !text.Digits(1, 1)) return false;
    if (text.Run(".,") && !text.Digits(1, kAny)) return false;
  }
  text.Run(" ");
  return IsZone(text);
}

/// The size of the white space character that starts the text; 0 where none does.
size_t SpaceBytes(std::string_view text) {
  constexpr std::array<std::string_view, 8> kWide = {"\u00A0", "\u1680", "\u2028", "\u2029",
                                                     "\u202F", "\u205F", "\u3000", "\uFEFF"};
  if (static_cast<uint8_t>(text[0]) < 0x80) return text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r') ? 1 : 0;
  if (text.substr(0, 3) >= "\u2000" && text.substr(0, 3) <= "\u200A") return 3;
  const auto* wide = std::find_if(kWide.begin(), kWide.end(), [&](auto space) { return text.starts_with(space); });
  return wide == kWide.end() ? 0 : wide->size();
}

}  // namespace

std::optional<double> NumberOf(std::string_view text, DecimalMark mark) {
  if (mark == DecimalMark::kPointAssumed && text.find(',') != kAny) return std::nullopt;
  double number = 0;
  const bool is_read = ReadNumber(TextValue(BytesOf(text)), mark, number) == Outcome::kOk;
  return is_read && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

bool IsHex(std::string_view text) {
  Scanner digits{text.starts_with("0x") || text.starts_with("0X") ? text.substr(2) : text};
  return digits.Run("0123456789abcdefABCDEF", 6, kAny) && digits.IsAtEnd();
}

bool IsZeroPadded(std::string_view text) {
  Scanner digits{text};
  return digits.Run("0") && digits.Digits(1, kAny) && digits.IsAtEnd();
}

bool IsDateOrTime(std::string_view text) {
  Scanner day{text};
  const bool is_day =
      day.Digits(4, 4) ? day.Run("-/") && day.Digits(1, 2) && day.Run("-/") && day.Digits(1, 2)
                       : day.Digits(1, 2) && day.Run("-/.") && day.Digits(1, 2) && day.Run("-/.") && day.Digits(4, 4);
  return is_day ? day.IsAtEnd() || (day.Run("Tt ") && IsClock(day)) : IsClock({text});
}

bool IsBracketed(std::string_view text) {
  return (text.starts_with('[') && text.ends_with(']')) || (text.starts_with('{') && text.ends_with('}'));
}

bool IsWholeDecimal(std::string_view text) {
  Scanner number{text};
  number.Run("-");
  if (!number.Digits(1, kAny)) return false;
  if (number.Run(".")) number.Run("0", 0, kAny);
  return number.IsAtEnd();
}

bool IsWeightedKey(std::string_view text) {
  const size_t colon = text.find(':');
  return colon != kAny && colon > 0 && NumberOf(text.substr(colon + 1));
}

bool EndsInFractionalWeight(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == kAny) return false;
  Scanner weight{text.substr(colon + 1)};
  return weight.Digits(0, kAny) && weight.Run(".") && weight.Digits(1, kAny) && weight.IsAtEnd();
}

uint64_t CountWords(std::string_view text) {
  uint64_t words = 1;
  bool follows_space = false;
  while (!text.empty()) {
    const size_t space_bytes = SpaceBytes(text);
    if (space_bytes > 0 && !follows_space) ++words;
    follows_space = space_bytes > 0;
    text.remove_prefix(std::max<size_t>(space_bytes, 1));
  }
  return words;
}

}  // namespace serrate
