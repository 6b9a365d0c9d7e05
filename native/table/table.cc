#include "table/table.h"

#include <algorithm>
#include <utility>

namespace serrate {

RowPlace TableBlock::PlaceOf(uint32_t row) const {
  RowPlace place = origin;
  place.row += row;
  if (place.line) *place.line += row_lines.empty() ? row : row_lines[row];
  return place;
}

void Table::Append(TableBlock block) {
  if (block.rows >= kMaxItems - rows_) {
    throw Error(ErrorCode::kLimit, "a table holds under 2^31 rows. Use a smaller one.");
  }
  block.start = rows_;
  rows_ += blocks_.emplace_back(std::move(block)).rows;
}

std::vector<TableBlock> Table::TakeBlocks() {
  rows_ = 0;
  return std::exchange(blocks_, {});
}

void Table::FreeColumn(uint32_t column) {
  for (TableBlock& block : blocks_) block.columns.at(column) = {.format = "n", .length = block.rows};
}

std::span<const TableBlock> Table::BlocksOf(uint32_t begin, uint32_t end) const {
  const auto first_from = [&](uint32_t row) {
    return std::partition_point(blocks_.begin(), blocks_.end(), [&](const auto& block) { return block.start < row; });
  };
  return {first_from(begin + 1) - 1, first_from(end)};
}

RowPlace Table::PlaceOf(uint32_t row) const {
  const TableBlock& block = BlockOf(row);
  return block.PlaceOf(row - block.start);
}

Chunk TableColumns::ChunkOf(const TableBlock& block) const {
  Chunk chunk{.rows = block.rows};
  for (const uint32_t column : columns) chunk.columns.push_back(block.View(column));
  return chunk;
}

}  // namespace serrate
