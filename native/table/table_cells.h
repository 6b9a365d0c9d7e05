#pragma once

#include <cstdint>
#include <string>

#include "core/chunk.h"
#include "ops/key.h"
#include "table/table.h"

namespace serrate {

/// One row of a table, whose columns hold one value a row. Its errors carry the row and the column.
class TableRow {
 public:
  TableRow(const Chunk& chunk, uint32_t row, uint32_t first_row) : chunk_(chunk), row_(row), first_row_(first_row) {}

  /// Counted over the whole table.
  uint32_t number() const { return first_row_ + row_; }

  /// Empty where it is missing. It may point into `buffer`.
  Bytes OptionalKey(uint32_t input, KeyType type, KeyBuffer& buffer) const;
  Bytes Key(uint32_t input, KeyType type, KeyBuffer& buffer) const;
  double Number(uint32_t input) const;
  /// Finite, and not negative.
  double Weight(uint32_t input) const;

  [[noreturn]] void Refuse(uint32_t input, std::string cause_and_cure) const;

 private:
  const Leaves& LeavesOf(uint32_t input) const;

  const Chunk& chunk_;
  uint32_t row_;
  uint32_t first_row_;
};

/// For a row that is counted over the whole table.
[[noreturn]] void RefuseRow(uint64_t row, uint32_t input, std::string cause_and_cure);

/// The cause and cure for an id whose rows differ.
std::string DescribeConflict(Bytes key, uint32_t first_row);

template <class Visit>
void ForEachRow(const TableColumns& source, const Visit& visit) {
  for (const TableBlock& block : source.table->blocks()) {
    const Chunk chunk = source.ChunkOf(block);
    for (uint32_t row = 0; row < chunk.rows; ++row) visit(TableRow(chunk, row, block.start));
  }
}

}  // namespace serrate
