#include "fit/key_file.h"

#include <algorithm>
#include <charconv>
#include <string>
#include <utility>

#include "core/error.h"
#include "core/utf8.h"
#include "fit/key_lines.h"

namespace serrate {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
/// Enough of the text for a reader of the message to find the place.
constexpr size_t kShownBytes = 20;
/// Far more than a number with its spacing takes. It keeps a file with no commas from being parsed as one number.
constexpr size_t kMostNumberBytes = 1024;

class KeyFileReader {
 public:
  KeyFileReader(std::string_view text, const Ranking& ranking, KeyType key_type)
      : text_(text), ranking_(ranking), key_type_(key_type) {
    if (text_.starts_with("\xEF\xBB\xBF")) at_ = 3;
  }

  std::shared_ptr<Vocabulary> Read() {
    const size_t start = at_;
    const bool is_object = Take('{') && (Take('"') || Take('}'));
    at_ = start;
    // A line such as [PAD] or [1] may be the first key.
    const bool is_whole_line = text_.find(']') == text_.find_last_not_of(kSpaces);
    const bool is_array = Take('[') && (Take('[') || Take(']') || Take('"') || is_whole_line);
    at_ = start;
    if (is_object) {
      ReadCounts();
    } else if (is_array) {
      ReadArray();
    } else {
      ReadKeyLines(text_.substr(start), [&](std::string_view key, int64_t count, size_t line_start) {
        at_ = start + line_start;
        Keep(key, count);
      });
    }
    return vocabulary_;
  }

 private:
  [[noreturn]] void Refuse(const std::string& message) const {
    Error error(ErrorCode::kBadData, message);
    error.line = 1 + std::count(text_.begin(), text_.begin() + std::min(at_, text_.size()), '\n');
    throw std::move(error);
  }

  [[noreturn]] void RefuseSyntax() const {
    Refuse("expected JSON of keys, of [key, count] pairs or of counts by key, and found " +
           (at_ < text_.size() ? Quoted(text_.substr(at_, kShownBytes)) : "the end of the file") +
           ". Write the file again.");
  }

  void Keep(std::string_view text, int64_t count) {
    Bytes key = KeyRule{key_type_}.KeyOf(BytesOf(text));
    KeyBuffer buffer;
    if (!IsUtf8(key)) Refuse("the key " + Quoted(text) + " is not UTF-8. Save the file as UTF-8.");
    if (key_type_ == KeyType::kInteger && !text.empty()) {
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

  void ReadArray() {
    Expect('[');
    std::string key;
    const size_t start = at_;
    const bool has_counts = Take('[');
    at_ = start;
    for (bool is_first = true; !Take(']'); is_first = false) {
      if (!is_first) Expect(',');
      if (has_counts) Expect('[');
      key.clear();
      Take('"') ? ReadString(key) : ReadBareKey(key);
      if (has_counts) Expect(',');
      const int64_t count = has_counts ? ReadCount() : kNoCount;
      if (has_counts) Expect(']');
      Keep(key, count);
    }
    ExpectEnd();
  }

  /// As pandas writes value counts. Their falling tells them from a map of keys to ids.
  void ReadCounts() {
    Expect('{');
    std::string key;
    int64_t last = INT64_MAX;
    do {
      key.clear();
      Expect('"');
      ReadString(key);
      if (key.starts_with('(') && key.ends_with(",)"))
        Refuse(Quoted(key) + " is a row of a DataFrame. Count the values of its column.");
      Expect(':');
      const int64_t count = ReadCount();
      if (count < 1 || count > std::exchange(last, count)) {
        Refuse("the number of " + Quoted(key) +
               R"( is no count in falling order, so these may be ids. Give ids in )"
               R"("values", or write counts as [key, count] pairs.)");
      }
      Keep(key, count);
    } while (Take(','));
    Expect('}');
    ExpectEnd();
  }

  void ExpectEnd() {
    at_ = std::min(text_.find_first_not_of(kSpaces, at_), text_.size());
    if (at_ < text_.size()) RefuseSyntax();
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
    const size_t end = std::min(text_.find_first_of(",]}", at_), text_.size());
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
    std::array<uint8_t, 4> bytes{};
    key += TextOf({bytes.data(), PutUtf8(point, bytes.data())});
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
  KeyType key_type_;
  size_t at_ = 0;
  KeyCounter seen_{InstructionSet::kPortable};
  std::shared_ptr<Vocabulary> vocabulary_ = std::make_shared<Vocabulary>();
};

}  // namespace

std::shared_ptr<Vocabulary> ReadKeyFile(std::string_view text, const Ranking& ranking, KeyType key_type) {
  return KeyFileReader(text, ranking, key_type).Read();
}

}  // namespace serrate
