#include "fit/key_file.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "core/error.h"
#include "core/utf8.h"

namespace serrate {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
/// Enough of the text for a reader of the message to find the place.
constexpr size_t kShownBytes = 20;
/// Far more than a number with its spacing takes. It keeps a file with no commas from being parsed as one number.
constexpr size_t kMostNumberBytes = 1024;

void AppendUtf8(std::string& text, uint32_t point) {
  const int following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  const uint32_t lead = following == 0 ? 0 : 0xFF80U >> following;
  text += static_cast<char>(lead | point >> (6 * following));
  for (int i = following - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3F));
}

class KeyFileReader {
 public:
  KeyFileReader(std::string_view text, const Ranking& ranking, bool has_integer_keys)
      : text_(text), ranking_(ranking), has_integer_keys_(has_integer_keys) {
    if (text_.starts_with("\xEF\xBB\xBF")) at_ = 3;
  }

  std::shared_ptr<Vocabulary> Read() {
    const size_t start = at_;
    const bool is_json = Take('[') && (Take('[') || Take(']') || Take('"'));
    at_ = start;
    is_json ? ReadPairs() : ReadLines();
    return vocabulary_;
  }

 private:
  [[noreturn]] void Refuse(const std::string& message) const {
    Error error(ErrorCode::kBadData, message);
    error.line = 1 + std::count(text_.begin(), text_.begin() + std::min(at_, text_.size()), '\n');
    throw std::move(error);
  }

  [[noreturn]] void RefuseSyntax() const {
    Refuse("expected a JSON array of [key, count] pairs, and found " +
           (at_ < text_.size() ? Quoted(text_.substr(at_, kShownBytes)) : "the end of the file") +
           ". Write the file again.");
  }

  void Keep(std::string_view text, int64_t count) {
    Bytes key = BytesOf(text);
    KeyBuffer buffer;
    if (!IsUtf8(key)) Refuse("the key " + Quoted(text) + " is not UTF-8. Save the file as UTF-8.");
    if (has_integer_keys_ && !text.empty()) {
      Integer integer;
      if (ReadIntegerId(TextValue(key), DecimalMark::kPointAssumed, integer) != Outcome::kOk) {
        Refuse("the key " + Quoted(text) + R"( is not an integer. Remove it, or use "keyType": "text".)");
      }
      key = FormatInteger(integer, buffer);
    }
    const size_t seen_before = seen_.size();
    seen_.Add(key, 1);
    if (seen_.size() == seen_before) Refuse("the key " + Quoted(text) + " is listed twice. Merge its entries.");
    if ((count != kNoCount && count < ranking_.min_count) || vocabulary_->size() >= ranking_.max_size) return;
    vocabulary_->Append(key, ranking_.first_id + static_cast<int64_t>(vocabulary_->size()), count);
  }

  void ReadLines() {
    while (at_ < text_.size()) {
      size_t end = at_;
      while (end < text_.size() && text_[end] != '\n' && text_[end] != '\r') ++end;
      if (end > at_) Keep(text_.substr(at_, end - at_), kNoCount);
      at_ = end + 1;
    }
  }

  void ReadPairs() {
    Expect('[');
    std::string key;
    for (bool is_first = true; !Take(']'); is_first = false) {
      if (!is_first) Expect(',');
      Expect('[');
      key.clear();
      Take('"') ? ReadString(key) : ReadBareKey(key);
      Expect(',');
      const int64_t count = ReadCount();
      Expect(']');
      Keep(key, count);
    }
    if (text_.find_first_not_of(kSpaces, at_) != std::string_view::npos) RefuseSyntax();
  }

  bool Take(char wanted) {
    at_ = std::min(text_.find_first_not_of(kSpaces, at_), text_.size());
    if (at_ == text_.size() || text_[at_] != wanted) return false;
    ++at_;
    return true;
  }

  void Expect(char wanted) {
    if (!Take(wanted)) RefuseSyntax();
  }

  Integer ReadWhole() {
    const size_t end = std::min(text_.find_first_of(",]", at_), text_.size());
    if (end - at_ > kMostNumberBytes) RefuseSyntax();
    std::string_view token = text_.substr(at_, end - at_);
    token.remove_prefix(std::min(token.find_first_not_of(kSpaces), token.size()));
    token = token.substr(0, token.find_last_not_of(kSpaces) + 1);
    Integer integer;
    if (ReadInteger(TextValue(BytesOf(token)), DecimalMark::kPoint, integer) != Outcome::kOk) RefuseSyntax();
    at_ = end;
    return integer;
  }

  bool TakeNull() {
    if (!Take('n')) return false;
    for (const char letter : {'u', 'l', 'l'}) Expect(letter);
    return true;
  }

  int64_t ReadCount() {
    if (TakeNull()) return kNoCount;
    const Integer count = ReadWhole();
    if (count.negative || count.magnitude > INT64_MAX) RefuseSyntax();
    return static_cast<int64_t>(count.magnitude);
  }

  /// An integer stands for its decimal text, and null for the empty key.
  void ReadBareKey(std::string& key) {
    if (TakeNull()) return;
    KeyBuffer buffer;
    key = TextOf(FormatInteger(ReadWhole(), buffer));
  }

  uint32_t ReadHex() {
    uint32_t unit = 0;
    const char* begin = text_.data() + at_;
    if (text_.size() - at_ < 4 || std::from_chars(begin, begin + 4, unit, 16).ptr != begin + 4) RefuseSyntax();
    at_ += 4;
    return unit;
  }

  void ReadEscape(std::string& key) {
    constexpr std::string_view kLetters = "\"\\/bfnrt";
    constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
    if (at_ == text_.size()) RefuseSyntax();
    const char letter = text_[at_++];
    if (letter != 'u') {
      if (kLetters.find(letter) == std::string_view::npos) RefuseSyntax();
      key += kMeanings[kLetters.find(letter)];
      return;
    }
    uint32_t point = ReadHex();
    if (point >> 10 == 0xD800 >> 10 && text_.substr(at_).starts_with("\\u")) {
      at_ += 2;
      const uint32_t low = ReadHex();
      if (low >> 10 != 0xDC00 >> 10) RefuseSyntax();
      point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
    }
    AppendUtf8(key, point);
  }

  void ReadString(std::string& key) {
    while (true) {
      if (at_ == text_.size()) RefuseSyntax();
      const char next = text_[at_++];
      if (next == '"') return;
      next == '\\' ? ReadEscape(key) : key.push_back(next);
    }
  }

  std::string_view text_;
  const Ranking& ranking_;
  bool has_integer_keys_;
  size_t at_ = 0;
  KeyCounter seen_{InstructionSet::kPortable};
  std::shared_ptr<Vocabulary> vocabulary_ = std::make_shared<Vocabulary>();
};

}  // namespace

std::shared_ptr<Vocabulary> ReadKeyFile(std::string_view text, const Ranking& ranking, bool has_integer_keys) {
  return KeyFileReader(text, ranking, has_integer_keys).Read();
}

}  // namespace serrate
