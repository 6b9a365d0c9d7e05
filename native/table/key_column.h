#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/key_numbers.h"
#include "table/table.h"

namespace serrate {

using Int128 = __int128;

/// A value as text: a number's shortest, a bool's 0 or 1, and none where it is missing. It may point into `buffer`.
Bytes TextOfValue(const Value& value, std::string& buffer);

/// The same for one cell, quoted for a message.
std::string QuoteCell(const TableColumns& source, uint32_t input, uint32_t row);

/// A block's values in that column. Throws where they are lists.
Leaves ScalarsOf(const TableColumns& source, uint32_t input, const TableBlock& block);

/// A column of any scalar types, as numbered keys. A value's key is its text.
struct KeyColumn {
  std::shared_ptr<const Vocabulary> keys;
  /// Each row's key, or kNoIndex where it is missing.
  std::vector<uint32_t> rows;

  uint32_t key_count() const { return static_cast<uint32_t>(keys->size()); }
  /// Empty for kNoIndex. It may point into `buffer`.
  Bytes KeyAt(uint32_t key, KeyBuffer& buffer) const { return key == kNoIndex ? Bytes{} : keys->KeyAt(key, buffer); }
  std::string Quote(uint32_t key) const;
};

/// Keys that `numbers` lacks are added to it. `type` is kText or kAuto.
KeyColumn ReadKeys(const TableColumns& source, uint32_t input, KeyType type, KeyNumbers& numbers);

/// The value of text that is a sign, if any, and digits. One that is far outside int64 is clamped, and stays outside.
std::optional<Int128> ParseWholeNumber(Bytes text);
/// The same where it is also the shortest form: no plus, and no zero that could be left out.
std::optional<Int128> ParseShortestInteger(Bytes text);

inline bool FitsInt64(Int128 integer) { return integer >= INT64_MIN && integer <= INT64_MAX; }

/// Each key's value, where all are integers in their shortest form.
std::optional<std::vector<Int128>> IntegersOf(const KeyColumn& column);

}  // namespace serrate
