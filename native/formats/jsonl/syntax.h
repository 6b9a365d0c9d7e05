// JSON as RFC 8259 has it, with the NaN and Infinity that Python writes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/jsonl/problems.h"

namespace serrate {

/// It may start any line, as files that were joined keep theirs.
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Where a value lies in a block. A string's span is what its quotes enclose, and a null's is empty. A key that is
/// absent has {0, 0}.
struct JsonValue {
  uint32_t begin = 0;
  uint32_t end = 0;
};

/// Null, NaN and whatever is empty are all missing.
enum class JsonKind : uint8_t { kMissing, kNumber, kBool, kString, kList, kObject };

/// Flags for values that do not mean what their span spells.
enum JsonTrait : uint8_t {
  kFloating = 1,  // A number that is not plain digits, which matters only as a key.
  kIndirect = 2,  // A boolean, a list, an object or a string with escapes.
};

/// Walks one line. That ends with a line end and padding follows it, so no loop needs a bound. A call that returns
/// false has set `problem`, and left `at` on the byte at fault.
struct JsonCursor {
  const uint8_t* text = nullptr;
  uint32_t at = 0;
  JsonProblem problem = JsonProblem::kNone;

  void SkipSpaces() {
    while (text[at] == ' ' || text[at] == '\t') ++at;
  }

  bool IsAtLineEnd() const { return text[at] == '\n' || text[at] == '\r'; }

  /// Passes spaces, and then that byte if it is there. It sets no problem.
  bool Take(char byte) {
    SkipSpaces();
    if (text[at] != static_cast<uint8_t>(byte)) return false;
    ++at;
    return true;
  }

  bool Fail(JsonProblem cause = JsonProblem::kSyntax) {
    problem = IsAtLineEnd() ? JsonProblem::kUnfinished : cause;
    return false;
  }

  /// Passes a key and its colon.
  bool ReadKey(JsonValue& key);
  /// Checks and passes a value that has `depth` arrays and objects around it, and adds to `traits`.
  bool ReadValue(JsonValue& value, uint8_t& traits, uint32_t depth);
};

inline bool IsString(const uint8_t* text, JsonValue value) { return value.begin > 0 && text[value.begin - 1] == '"'; }

/// The value as it is written, with any escapes.
inline std::string_view RawJson(const uint8_t* text, JsonValue value) {
  return TextOf({text + value.begin, value.end - value.begin});
}

/// This, ForEachIn and AppendUnescaped take only values that ReadValue has checked.
inline JsonKind KindOf(const uint8_t* text, JsonValue value) {
  if (value.begin == value.end) return JsonKind::kMissing;
  if (IsString(text, value)) return JsonKind::kString;
  const uint8_t first = text[value.begin];
  if (first <= '9' || first == 'I') return JsonKind::kNumber;
  if (first == 't' || first == 'f') return JsonKind::kBool;
  JsonCursor inside{text, value.begin + 1};
  if (first == 'N' || inside.Take(first == '[' ? ']' : '}')) return JsonKind::kMissing;
  return first == '[' ? JsonKind::kList : JsonKind::kObject;
}

/// Calls `visit(key, value)` for the members of an object or the items of a list, while it returns true. Returns
/// whether it always did. The object or list must not be empty.
template <class Visit>
bool ForEachIn(const uint8_t* text, JsonValue whole, const Visit& visit) {
  const bool has_keys = text[whole.begin] == '{';
  JsonCursor cursor{text, whole.begin + 1};
  do {
    JsonValue key;
    JsonValue value;
    uint8_t traits = 0;
    if (has_keys) cursor.ReadKey(key);
    cursor.ReadValue(value, traits, 0);
    if (!visit(key, value)) return false;
  } while (cursor.Take(','));
  return true;
}

/// Half of a surrogate pair becomes U+FFFD, as it does when JavaScript encodes it.
void AppendUnescaped(std::string_view raw, std::string& to);

}  // namespace serrate
