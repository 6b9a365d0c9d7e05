#include "formats/jsonl/syntax.h"

#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "core/utf8.h"

namespace serrate {
namespace {

constexpr std::string_view kEscapes = R"("\/bfnrt)";
constexpr std::string_view kEscaped = "\"\\/\b\f\n\r\t";
constexpr uint32_t kNoUnit = UINT32_MAX;
constexpr uint64_t kOnes = 0x0101010101010101;

bool IsDigit(uint8_t byte) { return static_cast<uint8_t>(byte - '0') < 10; }

/// The UTF-16 unit of an escape such as \u00e9 at the start of the text.
uint32_t UnitAt(std::string_view text) {
  uint32_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return kNoUnit;
  return std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr == text.data() + 6 ? unit : kNoUnit;
}

/// The place of the next quote, backslash or control character.
uint32_t FindSpecial(const uint8_t* text, uint32_t at) {
  for (;; at += 8) {
    const auto word = LoadUnaligned<uint64_t>(text + at);
    // A byte below the one taken from it borrows. Only the lowest such byte is certain, and it is the one wanted.
    const uint64_t borrows = ((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes) | (word - kOnes * ' ');
    const uint64_t found = borrows & ~word & kOnes << 7;
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
}

/// From after the opening quote.
bool ReadString(JsonCursor& cursor, JsonValue& value, uint8_t& traits) {
  const uint8_t* text = cursor.text;
  uint32_t at = value.begin = cursor.at;
  for (; text[at = FindSpecial(text, at)] == '\\'; at += 2) {
    traits |= kIndirect;
    if (kEscapes.find(static_cast<char>(text[at + 1])) == kEscapes.npos && UnitAt(TextOf({text + at, 6})) == kNoUnit) {
      cursor.at = at + 1;
      return cursor.Fail(JsonProblem::kBadString);
    }
  }
  value.end = cursor.at = at;
  if (text[at] != '"') return cursor.Fail(JsonProblem::kBadString);
  ++cursor.at;
  return true;
}

bool PassDigits(JsonCursor& cursor) {
  uint32_t at = cursor.at;
  if (!IsDigit(cursor.text[at])) return cursor.Fail();
  for (;; at += 8) {
    // Any other byte is 10 or more, so it has its top bit set before or after the sum. Only such a byte can carry.
    const uint64_t word = LoadUnaligned<uint64_t>(cursor.text + at) ^ kOnes * '0';
    const uint64_t others = (word | (word + kOnes * (128 - 10))) & kOnes << 7;
    if (others == 0) continue;
    cursor.at = at + std::countr_zero(others) / 8;
    return true;
  }
}

bool PassWord(JsonCursor& cursor, std::string_view word) {
  for (const char letter : word) {
    if (cursor.text[cursor.at] != static_cast<uint8_t>(letter)) return cursor.Fail();
    ++cursor.at;
  }
  return true;
}

bool PassNumber(JsonCursor& cursor, uint8_t& traits) {
  const auto take = [&](char one, char other) {
    const auto byte = static_cast<char>(cursor.text[cursor.at]);
    cursor.at += byte == one || byte == other ? 1 : 0;
    return byte == one || byte == other;
  };
  take('-', '-');
  if (cursor.text[cursor.at] == 'I') return PassWord(cursor, "Infinity");
  if (!take('0', '0') && !PassDigits(cursor)) return false;
  if (take('.', '.')) {
    traits |= kFloating;
    if (!PassDigits(cursor)) return false;
  }
  if (!take('e', 'E')) return true;
  traits |= kFloating;
  take('+', '-');
  return PassDigits(cursor);
}

bool PassNested(JsonCursor& cursor, uint32_t depth) {
  if (depth >= kMostJsonDepth) return cursor.Fail(JsonProblem::kTooDeep);
  const char closing = cursor.text[cursor.at++] == '{' ? '}' : ']';
  if (cursor.Take(closing)) return true;
  do {
    JsonValue inner;
    uint8_t traits = 0;
    if ((closing == '}' && !cursor.ReadKey(inner)) || !cursor.ReadValue(inner, traits, depth + 1)) return false;
  } while (cursor.Take(','));
  return cursor.Take(closing) || cursor.Fail();
}

}  // namespace

bool JsonCursor::ReadKey(JsonValue& key) {
  uint8_t traits = 0;
  if (!Take('"')) return Fail();
  return ReadString(*this, key, traits) && (Take(':') || Fail());
}

bool JsonCursor::ReadValue(JsonValue& value, uint8_t& traits, uint32_t depth) {
  if (Take('"')) return ReadString(*this, value, traits);
  value = {at, at};
  const uint8_t first = text[at];
  if (first == 'n') return PassWord(*this, "null");
  bool is_valid = false;
  if (first <= '9' || first == 'I') {
    is_valid = PassNumber(*this, traits);
  } else if (first == 'N') {
    traits |= kFloating;
    is_valid = PassWord(*this, "NaN");
  } else {
    traits |= kIndirect;
    is_valid =
        first == '[' || first == '{' ? PassNested(*this, depth) : PassWord(*this, first == 't' ? "true" : "false");
  }
  value.end = at;
  return is_valid;
}

void AppendUnescaped(std::string_view raw, std::string& to) {
  constexpr uint32_t kHigh = 0xD800;
  constexpr uint32_t kLow = 0xDC00;
  constexpr uint32_t kHalves = 0x400;
  for (size_t at = 0; (at = raw.find('\\')) != raw.npos;) {
    to += raw.substr(0, at);
    raw.remove_prefix(at);
    uint32_t point = UnitAt(raw);
    if (point == kNoUnit) {
      to += kEscaped[kEscapes.find(raw[1])];
      raw.remove_prefix(2);
      continue;
    }
    raw.remove_prefix(6);
    if (point - kHigh < kHalves && UnitAt(raw) - kLow < kHalves) {
      point = 0x10000 + (point - kHigh) * kHalves + (UnitAt(raw) - kLow);
      raw.remove_prefix(6);
    }
    std::array<uint8_t, 4> bytes = {};
    to += TextOf({bytes.data(), PutUtf8(point - kHigh < 2 * kHalves ? 0xFFFD : point, bytes.data())});
  }
  to += raw;
}

}  // namespace serrate
