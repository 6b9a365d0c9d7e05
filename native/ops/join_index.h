#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/constant_uploader.h"
#include "core/page_array.h"
#include "formats/arrow/arrow_array.h"
#include "ops/key_records.h"
#include "ops/lookup.h"

namespace serrate {

/// Text of few distinct values, as a dictionary. A row then takes one read of memory, and its id is found once an
/// entry.
struct TextCodes {
  PageArray<uint16_t> codes;
  /// It has only `entries`, and an `id` that is no other dictionary's that the same node can meet.
  ArrowDictionary dictionary{.id = UINT64_MAX};
  /// Of the entries' memory.
  std::shared_ptr<const void> owner;
};

/// A column of a joined table, in a backend's memory.
struct WholeColumnView {
  Column column;
  /// Where set, the column's leaves are uint16 codes of these entries.
  ArrowDictionary* dictionary = nullptr;
  Leaves entries;
};

/// A joined table as kernels read it: the first row of each key, and whole columns. Safe from many threads.
struct JoinIndex {
  PageArray<Bucket> buckets;
  KeyRecords records;
  uint32_t key_count = 0;
  /// One for each column of the key, which come first in `columns`.
  std::vector<KeyType> key_types;
  std::vector<Column> columns;
  /// For each column's leaves, or null.
  std::vector<std::unique_ptr<TextCodes>> text_codes;
  /// Of the columns' memory.
  std::shared_ptr<const void> owner;

  /// Whether the CPU has looked for any key, and found any. A fit refuses a table that matches nothing.
  mutable std::atomic<bool> was_searched = false;
  mutable std::atomic<bool> has_matched = false;

  VocabularyView Keys() const { return {buckets.data(), buckets.size(), records.units().data()}; }
  /// These two are in a backend's memory.
  VocabularyView Keys(const ConstantUploader& upload) const;
  WholeColumnView ColumnAt(size_t place, const ConstantUploader& upload) const;
};

}  // namespace serrate
