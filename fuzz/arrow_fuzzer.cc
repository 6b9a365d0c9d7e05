// Whatever import accepts can be read in full, and each row reads the same alone. What it refuses, it refuses at the
// first bad row.
#include <string>

#include "arrow_maker.h"
#include "formats/arrow/arrow_import.h"
#include "require.h"

namespace serrate {
namespace {

constexpr uint32_t kMostRows = 12;

void RequireSound(const Leaves& leaves, uint32_t count) {
  Require(leaves.count == count, "there are as many leaves as the offsets say");
  if (leaves.type == LeafType::kText) RequireReadableText(leaves);
  if (leaves.indices == nullptr) return Require(leaves.entry_count == count, "each leaf has an entry");
  for (const uint32_t index : std::span(leaves.indices, count)) {
    Require(index == kNoIndex || index < leaves.entry_count, "an index lies in its dictionary");
  }
}

void RequireSound(const Column& column) {
  uint32_t count = column.rows;
  for (const Level& level : std::span(column.levels).first(column.depth)) {
    Require(level.count == count && level.At(0) == 0, "a level has a list for each item above it");
    Require(std::is_sorted(level.offsets, level.offsets + count + 1), "offsets never fall");
    count = level.At(count);
  }
  RequireSound(column.leaves, count);
  if (column.weighted) RequireSound(column.weights, count);
}

std::string LeafText(const Leaves& leaves, uint32_t leaf) {
  const uint32_t entry = leaves.EntryOf(leaf);
  if (entry == kNoIndex) return "";
  const uint32_t size_bytes = SizeOf(leaves.type);
  return std::string(TextOf(leaves.type == LeafType::kText ? leaves.TextAt(leaf)
                                                           : Bytes{leaves.data + entry * size_bytes, size_bytes}));
}

/// Reads every byte below an item.
std::string ItemText(const Column& column, uint32_t depth, uint32_t item) {
  if (depth == column.depth) {
    return LeafText(column.leaves, item) + ':' + (column.weighted ? LeafText(column.weights, item) : "");
  }
  const Level& level = column.levels[depth];
  std::string text = level.validity.Has(item) ? "[" : "null[";
  for (uint32_t below = level.At(item); below < level.At(item + 1); ++below) text += ItemText(column, depth + 1, below);
  return text + ']';
}

void CheckAccepted(const ArrowBatch& batch, uint32_t end) {
  Arena arena(MakeHostMemory());
  Arena row_arena(arena.memory());
  const Column column = ImportRows(batch, batch.begin, end, arena).columns[0];
  RequireSound(column);
  for (uint32_t row = batch.begin; row < end; ++row) {
    const Column alone = ImportRows(batch, row, row + 1, row_arena).columns[0];
    RequireSound(alone);
    Require(ItemText(alone, 0, 0) == ItemText(column, 0, row - batch.begin), "a row reads the same alone");
  }
}

void Check(const ArrowBatch& batch) {
  const uint32_t block_rows = BlockRowsOf(batch, kMostRows);
  Require(block_rows >= 1 && block_rows <= kMostRows, "a block has some rows, and no more than were asked for");
  uint32_t end = batch.rows;
  try {
    Arena arena(MakeHostMemory());
    ImportRows(batch, batch.begin, end, arena);
  } catch (const Error& error) {
    Require(error.row && batch.begin + *error.row < end, "a refusal names a row");
    end = batch.begin + *error.row;
  }
  if (end > batch.begin) CheckAccepted(batch, end);
}

}  // namespace
}  // namespace serrate

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace serrate;
  FuzzedDataProvider input(data, size);
  ArrowMaker maker(input);
  ArrowBatch batch{.rows = input.ConsumeIntegralInRange<uint32_t>(1, kMostRows)};
  batch.begin = input.ConsumeIntegralInRange<uint32_t>(0, batch.rows - 1);
  batch.columns.push_back(maker.Array(batch.rows));
  Check(batch);
  return 0;
}
