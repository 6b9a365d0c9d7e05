#include "fit/key_text.h"

#include <array>
#include <string_view>

#include "core/error.h"
#include "core/utf8.h"

namespace serrate {
namespace {

void Append(std::vector<uint8_t>& bytes, std::string_view text) { bytes.insert(bytes.end(), text.begin(), text.end()); }

/// Each malformed sequence, for as long as it could still have become a character, gives one U+FFFD.
void AppendAsUtf8(std::vector<uint8_t>& bytes, Bytes key) {
  if (IsUtf8(key)) return Append(bytes, TextOf(key));
  for (uint32_t at = 0; at < key.size;) {
    const uint8_t lead = key.data[at];
    const uint32_t whole = lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    std::array<uint8_t, 8> padded = {lead, 0x80, 0x80, 0x80};
    uint32_t size = 1;
    for (; size < whole && at + size < key.size; ++size) {
      padded[size] = key.data[at + size];
      if (!IsUtf8({padded.data(), whole})) break;
    }
    const Bytes character{key.data + at, size};
    Append(bytes, IsUtf8(character) ? TextOf(character) : "\xEF\xBF\xBD");
    at += size;
  }
}

void AppendJsonEscaped(std::vector<uint8_t>& bytes, std::string_view text) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  constexpr std::string_view kHex = "0123456789abcdef";
  for (const char letter : text) {
    const auto byte = static_cast<uint8_t>(letter);
    if (byte >= ' ' && byte != '"' && byte != '\\') {
      bytes.push_back(byte);
    } else if (const size_t known = kEscaped.find(letter); known != std::string_view::npos) {
      Append(bytes, std::string{'\\', kLetters[known]});
    } else {
      Append(bytes, std::string{'\\', 'u', '0', '0', kHex[byte >> 4], kHex[byte & 15]});
    }
  }
}

}  // namespace

KeyTexts KeyTextsOf(const Vocabulary& vocabulary, std::span<const uint32_t> ids) {
  KeyTexts texts;
  for (const uint32_t id : ids) {
    KeyBuffer buffer;
    if (const auto position = vocabulary.PositionOf(id)) AppendAsUtf8(texts.bytes, vocabulary.KeyAt(*position, buffer));
    if (texts.bytes.size() > INT32_MAX) throw Error(ErrorCode::kLimit, "the keys pass 2 GiB. Ask for fewer.");
    texts.offsets.push_back(static_cast<int32_t>(texts.bytes.size()));
  }
  return texts;
}

ValueCountsText FormatValueCounts(const Vocabulary& vocabulary, size_t first, size_t size_bytes,
                                  const std::string& feature) {
  ValueCountsText text{.end = first};
  for (; text.end < vocabulary.size() && text.bytes.size() < size_bytes; ++text.end) {
    KeyBuffer buffer;
    const Bytes key = vocabulary.KeyAt(text.end, buffer);
    if (!IsUtf8(key)) {
      throw Error(ErrorCode::kBadData,
                  "feature \"" + feature + "\" has a key that is not UTF-8, which JSON cannot hold. Use save.");
    }
    const int64_t count = vocabulary.CountAt(text.end);
    Append(text.bytes, text.end == 0 ? "[\n[\"" : ",\n[\"");
    AppendJsonEscaped(text.bytes, TextOf(key));
    Append(text.bytes, "\",");
    Append(text.bytes, count == kNoCount ? "null" : std::to_string(count));
    Append(text.bytes, "]");
  }
  if (text.end == vocabulary.size()) Append(text.bytes, text.end == 0 ? "[]\n" : "\n]\n");
  return text;
}

}  // namespace serrate
