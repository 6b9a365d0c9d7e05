#include "input/arrow_import.h"

#include <algorithm>
#include <cstdlib>

#include "core/executor.h"
#include "input/arrow_buffers.h"
#include "input/arrow_leaves.h"

namespace serrate {
namespace {

/// Writes offsets that start at 0, and returns where the lists' items start in the child.
template <class Offset>
uint64_t RebaseOffsets(const ArrowRange& range, uint64_t limit, uint32_t* to) {
  const Offset* offsets = OffsetsOf<Offset>(range, limit);
  CheckItemCount(offsets[range.count] - offsets[0]);
  for (uint32_t i = 0; i <= range.count; ++i) to[i] = static_cast<uint32_t>(offsets[i] - offsets[0]);
  return offsets[0];
}

uint64_t ImportOffsets(const ArrowRange& range, uint32_t* to) {
  const ArrowArray& array = range.array;
  to[0] = 0;
  if (range.count == 0) return 0;
  if (array.format == "+L") return RebaseOffsets<int64_t>(range, array.children[0].length, to);
  if (!array.format.starts_with("+w:")) return RebaseOffsets<int32_t>(range, array.children[0].length, to);
  const uint64_t width = CheckItemCount(std::strtoull(array.format.c_str() + 3, nullptr, 10));
  CheckItemCount(width * range.count);
  for (uint32_t i = 0; i <= range.count; ++i) to[i] = static_cast<uint32_t>(i * width);
  return range.begin * width;
}

ArrowRange RangeOf(const ArrowArray& array, uint64_t begin, uint32_t count) {
  if (begin + count > array.length) throw Malformed("an array is shorter than its parent says");
  return {array, begin, count};
}

void ImportInto(Column& column, const ArrowRange& range, Arena& arena) {
  const ArrowArray& array = range.array;
  if (!array.format.starts_with('+')) {
    column.leaves = ImportLeaves(range, arena);
    return;
  }
  const bool is_map = array.format == "+m";
  if (column.depth == column.levels.size() || array.children.size() != (is_map ? 2 : 1)) {
    throw Malformed("its nesting does not match its type");
  }
  auto* offsets = arena.Allocate<uint32_t>(range.count + 1);
  const uint64_t first_item = ImportOffsets(range, offsets);
  column.levels[column.depth++] = {offsets, range.count, ValidityOf(range)};
  ImportInto(column, RangeOf(array.children[0], first_item, offsets[range.count]), arena);
  column.weighted = column.weighted || is_map;
  if (is_map) column.weights = ImportLeaves(RangeOf(array.children[1], first_item, offsets[range.count]), arena);
}

Column ImportColumn(const ArrowArray& array, uint32_t begin, uint32_t end, Arena& arena) {
  Column column{.rows = end - begin};
  ImportInto(column, RangeOf(array, begin, end - begin), arena);
  return column;
}

/// The first row from which a column that failed as a whole cannot be imported.
uint32_t FindBadRow(const ArrowArray& array, uint32_t begin, uint32_t end, Arena& arena) {
  uint32_t good_end = begin;
  while (end - good_end > 1) {
    const uint32_t middle = good_end + (end - good_end) / 2;
    try {
      arena.Reset();
      ImportColumn(array, begin, middle, arena);
      good_end = middle;
    } catch (const Error&) {
      end = middle;
    }
  }
  return good_end - begin;
}

/// An estimate from the first and last offset, which have not been checked yet.
double BytesPerItem(const ArrowArray& array) {
  if (array.buffers.empty() || array.length == 0) return 0;
  const std::span<const uint8_t> first = array.buffers[0];
  const std::string& format = array.format;
  double below = 0;
  for (const ArrowArray& child : array.children) below += BytesPerItem(child);
  if (format.starts_with("+w:")) return below * std::strtod(format.c_str() + 3, nullptr);
  if (format == "u" || format == "z" || format == "U" || format == "Z") below = 1;
  const size_t offset_bytes = format == "U" || format == "Z" || format == "+L" ? 8 : 4;
  if (below == 0 || first.size() < (size_t{array.length} + 1) * offset_bytes) return sizeof(uint64_t);
  // The low halves of 64-bit offsets are near enough.
  const uint32_t items =
      LoadUnaligned<uint32_t>(&first[array.length * offset_bytes]) - LoadUnaligned<uint32_t>(first.data());
  return static_cast<double>(offset_bytes) + below * items / array.length;
}

}  // namespace

uint32_t BlockRowsOf(const ArrowBatch& batch, uint32_t most_rows) {
  // Large enough that a column's table stays in cache for many lookups, yet far from the range of int32 offsets.
  constexpr double kMostBlockBytes = 48 << 20;
  double row_bytes = 1;
  for (const ArrowArray& array : batch.columns) row_bytes += BytesPerItem(array);
  return static_cast<uint32_t>(std::clamp<double>(kMostBlockBytes / row_bytes, 1, most_rows));
}

Chunk ImportRows(const ArrowBatch& batch, uint32_t begin, uint32_t end, Arena& arena) {
  arena.Reset();
  Chunk chunk;
  chunk.rows = end - begin;
  chunk.columns.reserve(batch.columns.size());
  for (const ArrowArray& array : batch.columns) {
    try {
      chunk.columns.push_back(ImportColumn(array, begin, end, arena));
      chunk.columns.back().leaves.decimal = batch.decimal;
    } catch (Error& error) {
      error.input = static_cast<uint32_t>(chunk.columns.size());
      error.row = FindBadRow(array, begin, end, arena);
      throw;
    }
  }
  return chunk;
}

}  // namespace serrate
