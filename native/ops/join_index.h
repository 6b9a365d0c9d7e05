#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/constant_uploader.h"
#include "core/page_array.h"
#include "ops/key_records.h"
#include "ops/lookup.h"

namespace serrate {

/// A joined table as kernels read it: the first row of each key, and whole columns. Safe from many threads.
struct JoinIndex {
  PageArray<Bucket> buckets;
  KeyRecords records;
  uint32_t key_count = 0;
  /// One for each column of the key, which come first in `columns`.
  std::vector<KeyType> key_types;
  std::vector<Column> columns;
  /// Of the columns' memory.
  std::shared_ptr<const void> owner;

  /// Whether the CPU has looked for any key, and found any. A fit refuses a table that matches nothing.
  mutable std::atomic<bool> was_searched = false;
  mutable std::atomic<bool> has_matched = false;

  VocabularyView Keys() const { return {buckets.data(), buckets.size(), records.units().data()}; }
  /// These two are in a backend's memory.
  VocabularyView Keys(const ConstantUploader& keep) const;
  Column ColumnAt(size_t place, const ConstantUploader& keep) const;
};

}  // namespace serrate
