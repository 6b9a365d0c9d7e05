#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/chunk.h"
#include "table/array.h"

namespace serrate {

/// Where a row of a table was read, for errors.
struct RowPlace {
  /// Empty for data that was in memory.
  std::string file;
  uint64_t row = 0;
  std::optional<uint64_t> line;

  std::string LineOrRow() const { return line ? "line " + std::to_string(*line) : "row " + std::to_string(row); }
};

/// Some consecutive rows of one file. Another block of the table may have other types.
struct TableBlock {
  uint32_t rows = 0;
  std::vector<Array> columns;
  DecimalMark decimal = DecimalMark::kPointAssumed;
  /// The place of the first row.
  RowPlace origin;
  /// How many lines each row starts below the first. Empty where each row is one line.
  std::vector<uint32_t> row_lines;
  /// The first row's number in the table.
  uint32_t start = 0;

  Column View(uint32_t column) const { return columns[column].View(decimal); }
  RowPlace PlaceOf(uint32_t row) const;
};

/// Columns of typed values that remember where each row was read. One thread fills it; after that it is safe from many.
/// An ItemIndex or a KeyColumn finds its rows by key.
class Table {
 public:
  /// The block must have rows. Throws where the table would reach 2^31 rows.
  void Append(TableBlock block);
  /// Leaves the table empty, so that changed blocks can be appended.
  std::vector<TableBlock> TakeBlocks();
  /// Frees the memory of a column, whose values all become null.
  void FreeColumn(uint32_t column);

  uint32_t rows() const { return rows_; }
  std::span<const TableBlock> blocks() const { return blocks_; }
  /// Those that hold the rows [begin, end), of which there must be some.
  std::span<const TableBlock> BlocksOf(uint32_t begin, uint32_t end) const;
  const TableBlock& BlockOf(uint32_t row) const { return BlocksOf(row, row + 1)[0]; }
  RowPlace PlaceOf(uint32_t row) const;

 private:
  std::vector<TableBlock> blocks_;
  uint32_t rows_ = 0;
};

/// Some columns of a table. An error about them has a place in `columns` as its input, and a row of the table.
struct TableColumns {
  std::shared_ptr<const Table> table;
  std::vector<uint32_t> columns;

  /// Borrows the block.
  Chunk ChunkOf(const TableBlock& block) const;
};

}  // namespace serrate
