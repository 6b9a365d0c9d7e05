#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/arena.h"
#include "core/instruction_set.h"
#include "formats/jsonl/syntax.h"

namespace serrate {

/// What one key holds in each of some objects, or the items of some lists. With no arrays, all are absent.
struct JsonValues {
  uint32_t* begins = nullptr;
  uint32_t* ends = nullptr;
  /// Of any of them.
  uint8_t traits = 0;

  /// Room for that many, all absent.
  static JsonValues Absent(uint32_t count, Arena& arena);

  JsonValue At(uint32_t item) const { return begins == nullptr ? JsonValue{} : JsonValue{begins[item], ends[item]}; }

  void Put(uint32_t item, JsonValue value) const {
    begins[item] = value.begin;
    ends[item] = value.end;
  }
};

/// A block of whole lines, with TextBuffer's padding.
struct JsonText {
  JsonText(Bytes text, InstructionSet instruction_set, Arena& arena);

  Bytes bytes;
  bool is_utf8 = false;
  /// For AVX2 alone: a bit for each byte, set at commas and closing braces, where most values end. With them, the next
  /// member is found long before the last has been checked.
  const uint8_t* marks = nullptr;
};

/// Checks objects, and notes where the value of each key lies. The last of a repeated key wins, as in JSON.parse.
/// Objects tend to be written alike, so it expects each key to be followed by the one that followed it before, and
/// then only compares bytes.
class MemberScanner {
 public:
  /// Gives the place for a key's values, which must outlive the scanner. It is asked only of keys that are new.
  using PlaceOf = std::function<JsonValues&(const std::string& key)>;

  MemberScanner(const JsonText& text, PlaceOf place_of)
      : text_(text.bytes), marks_(text.marks), place_of_(std::move(place_of)) {}

  /// Passes the object whose brace the cursor has just taken.
  bool Scan(JsonCursor& cursor, uint32_t item);

  /// After a failure: the place of the key whose value it lay in or after, if any.
  const JsonValues* last_place() const { return last_->values; }

 private:
  /// All between a brace or comma and a value: a key and its colon, with their spaces.
  struct Lead {
    const uint8_t* bytes = nullptr;
    uint32_t size = 0;
    /// A bit for each of its first 32 bytes.
    uint32_t mask = 0;
    JsonValues* values = nullptr;
    Lead* next = nullptr;
    /// Whether its last value other than null was a string.
    bool leads_string = false;
  };

  /// How many of the keys that are expected in turn may be absent, as nulls are in Spark's output.
  static constexpr uint32_t kMostAbsentKeys = 8;
  /// Bounds the memory that objects with ever new keys take.
  static constexpr size_t kMostLeads = size_t{1} << 16;

  bool Matches(const Lead& lead, uint32_t at) const;
  bool ReadLead(JsonCursor& cursor);
#ifdef SERRATE_HAS_AVX2
  /// Passes members while they have an expected lead and a short, plain value. Returns whether it passed the last.
  SERRATE_AVX2 bool TakeUsualMembers(uint32_t& place, uint32_t item);
#endif

  Bytes text_;
  const uint8_t* marks_;
  PlaceOf place_of_;
  std::unordered_map<std::string_view, Lead> leads_;
  /// Stands before an object's first lead.
  Lead start_;
  /// Stands for each lead that there is no room for.
  Lead spare_;
  Lead* last_ = &start_;
  std::string key_;
};

}  // namespace serrate
