#include "table/sort_rows.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/thread_pool.h"
#include "table/column_digest.h"

namespace serrate {
namespace {

constexpr size_t kBlockRows = 8192;

struct HashedRow {
  uint64_t hash = 0;
  uint32_t block = 0;
  uint32_t row = 0;
};

struct Item {
  const Array* array;
  uint32_t at;
};

Array GatherLeaves(const Array& type, std::span<const Item> items) {
  const auto length = static_cast<uint32_t>(items.size());
  if (type.leaf_type() == LeafType::kText) {
    return TextArray(type.format, length, [&](uint32_t place, KeyBuffer&) {
      const auto [array, at] = items[place];
      return Bytes{array->data.data() + array->offsets[at], array->offsets[at + 1] - array->offsets[at]};
    });
  }
  Array numbers = NumberArray(type.format, length);
  const size_t size_bytes = SizeOf(type.leaf_type());
  uint8_t* next = numbers.data.data();
  for (const auto [array, at] : items) next = std::copy_n(array->data.data() + at * size_bytes, size_bytes, next);
  return numbers;
}

Array Gather(const Array& type, std::span<const Item> items) {
  Array gathered{.format = type.format, .length = static_cast<uint32_t>(items.size())};
  if (type.format == "n") return gathered;
  if (type.children.empty()) gathered = GatherLeaves(type, items);
  for (size_t child = 0; child < type.children.size(); ++child) {
    std::vector<Item> below;
    gathered.offsets.assign(1, 0);
    for (const auto [array, at] : items) {
      for (uint32_t item = array->offsets[at]; item < array->offsets[at + 1]; ++item) {
        below.push_back({&array->children[child], item});
      }
      gathered.offsets.push_back(static_cast<uint32_t>(below.size()));
    }
    gathered.children.push_back(Gather(type.children[child], below));
  }
  gathered.MarkNulls([&](uint32_t place) {
    const auto [array, at] = items[place];
    return array->ValidityView().Has(at);
  });
  return gathered;
}

std::vector<HashedRow> SortedRowsOf(std::span<const TableBlock> blocks, uint32_t threads) {
  std::vector<HashedRow> rows(blocks.back().start + blocks.back().rows - blocks[0].start);
  ParallelFor(threads, blocks.size(), [&](size_t at) {
    const TableBlock& block = blocks[at];
    std::vector<Column> columns;
    for (uint32_t column = 0; column < block.columns.size(); ++column) columns.push_back(block.View(column));
    for (uint32_t row = 0; row < block.rows; ++row) {
      RandomKey digest;
      for (const Column& column : columns) digest = DigestWith(digest, column, row);
      rows[block.start - blocks[0].start + row] = {digest.bits, static_cast<uint32_t>(at), row};
    }
  });
  std::ranges::sort(rows, {}, &HashedRow::hash);
  return rows;
}

std::vector<TableBlock> Sorted(std::span<const TableBlock> blocks, uint32_t threads) {
  const TableBlock& model = blocks[0];
  for (const TableBlock& block : blocks) {
    if (std::ranges::equal(block.columns, model.columns, &Array::HasSameType)) continue;
    throw Error(ErrorCode::kBadData, "a table's columns changed their types while it was read. Read it again.");
  }
  const std::vector<HashedRow> rows = SortedRowsOf(blocks, threads);
  std::vector<TableBlock> sorted((rows.size() + kBlockRows - 1) / kBlockRows);
  ParallelFor(threads, sorted.size(), [&](size_t at) {
    const size_t first = at * kBlockRows;
    const std::span own = std::span(rows).subspan(first, std::min(kBlockRows, rows.size() - first));
    sorted[at] = {.rows = static_cast<uint32_t>(own.size()), .origin = {.file = model.origin.file, .row = first}};
    std::vector<Item> items(own.size());
    for (size_t column = 0; column < model.columns.size(); ++column) {
      std::ranges::transform(own, items.begin(), [&](const HashedRow& one) {
        return Item{&blocks[one.block].columns[column], one.row};
      });
      sorted[at].columns.push_back(Gather(model.columns[column], items));
    }
  });
  return sorted;
}

}  // namespace

void SortRows(Table& table, uint32_t first_row, uint32_t threads) {
  if (first_row >= table.rows()) return;
  std::vector<TableBlock> sorted = Sorted(table.BlocksOf(first_row, table.rows()), threads);
  for (TableBlock& block : table.TakeBlocks()) {
    if (block.start < first_row) table.Append(std::move(block));
  }
  for (TableBlock& block : sorted) table.Append(std::move(block));
}

}  // namespace serrate
