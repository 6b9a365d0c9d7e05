#include "formats/arrow/arrow_import.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/executor.h"
#include "formats/arrow/arrow_buffers.h"
#include "formats/arrow/arrow_leaves.h"
#include "formats/arrow/packed_rows.h"

namespace serrate {
namespace {

/// Some lists, with offsets that start at 0.
struct Lists {
  const uint32_t* offsets;
  /// Where their items start in the child.
  uint64_t first_item;
};

bool IsFixedSizeList(const ArrowArray& array) { return array.format.starts_with("+w:"); }
uint64_t WidthOf(const ArrowArray& list) { return std::strtoull(list.format.c_str() + 3, nullptr, 10); }

ArrowRange RangeOf(const ArrowArray& array, uint64_t begin, uint32_t count) {
  if (begin + count > array.length) throw Malformed("an array is shorter than its parent says");
  return {array, begin, count};
}

template <class Offset>
Lists RebaseLists(const ArrowRange& range, Arena& arena) {
  const Offset* offsets = OffsetsOf<Offset>(range, range.array.children[0].length);
  CheckItemCount(offsets[range.count] - offsets[0]);
  auto* rebased = arena.Allocate<uint32_t>(range.count + 1);
  for (uint32_t i = 0; i <= range.count; ++i) rebased[i] = static_cast<uint32_t>(offsets[i] - offsets[0]);
  return {rebased, static_cast<uint64_t>(offsets[0])};
}

Lists FixedSizeLists(const ArrowRange& range, uint64_t width, Arena& arena) {
  const ArrowRange items = RangeOf(range.array.children[0], range.begin * width, CheckItemCount(width * range.count));
  auto* offsets = arena.Allocate<uint32_t>(range.count + 1);
  for (uint32_t i = 0; i <= range.count; ++i) offsets[i] = static_cast<uint32_t>(i * width);
  return {offsets, items.begin};
}

/// Checks the count of lists against the buffers before it allocates for them.
Lists ImportLists(const ArrowRange& range, Arena& arena) {
  if (range.count == 0) return FixedSizeLists(range, 0, arena);
  if (IsFixedSizeList(range.array)) return FixedSizeLists(range, CheckItemCount(WidthOf(range.array)), arena);
  return range.array.format == "+L" ? RebaseLists<int64_t>(range, arena) : RebaseLists<int32_t>(range, arena);
}

/// `outer` has the nulls of the structs that the range lies in.
void ImportInto(Column& column, const ArrowRange& range, Arena& arena, Validity outer = {}) {
  const ArrowArray& array = range.array;
  if (!array.format.starts_with('+')) {
    column.leaves = ImportLeaves(range, arena, outer);
    return;
  }
  const Validity validity = Intersect(ValidityOf(range), outer, range.count, arena);
  if (array.format == "+s") {
    if (array.children.size() != 1) throw Malformed("its nesting does not match its type");
    return ImportInto(column, RangeOf(array.children[0], range.begin, range.count), arena, validity);
  }
  const bool is_map = array.format == "+m";
  if (column.depth == column.levels.size() || array.children.size() != (is_map ? 2 : 1)) {
    throw Malformed("its nesting does not match its type");
  }
  const Lists lists = ImportLists(range, arena);
  const auto items_of = [&](size_t child) {
    return RangeOf(array.children[child], lists.first_item, lists.offsets[range.count]);
  };
  column.levels[column.depth++] = {lists.offsets, range.count, validity};
  if (!is_map) return ImportInto(column, items_of(0), arena);
  column.leaves = ImportLeaves(items_of(0), arena);
  column.weights = ImportLeaves(items_of(1), arena);
  column.weighted = true;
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

/// Of a text or binary array whose offsets have not been checked yet. 0 for any other.
uint32_t LongestText(const ArrowArray& array) {
  const bool is_large = array.format == "U" || array.format == "Z";
  if (array.buffers.empty() || (!is_large && array.format != "u" && array.format != "z")) return 0;
  const std::span<const uint8_t> offsets = array.buffers[0];
  const size_t step = is_large ? 8 : 4;
  uint32_t longest = 0;
  for (size_t at = step; at <= array.length * step && at + step <= offsets.size(); at += step) {
    longest = std::max(longest, LoadUnaligned<uint32_t>(&offsets[at]) - LoadUnaligned<uint32_t>(&offsets[at - step]));
  }
  return longest;
}

/// An estimate from the first and last offset, which have not been checked yet. A kept item has its dictionary's entry
/// or its view's text copied into it.
double BytesPerItem(const ArrowArray& array, bool is_kept) {
  if (!is_kept && array.format == "+s" && !array.children.empty()) return BytesPerItem(array.children[0], is_kept);
  if (array.buffers.empty() || array.length == 0) return 0;
  const std::span<const uint8_t> first = array.buffers[0];
  const std::string& format = array.format;
  double below = 0;
  if (is_kept && array.dictionary) {
    // Every row may use the largest.
    ArrowDictionary& dictionary = *array.dictionary;
    if (dictionary.largest_entry_bytes >= 0) return dictionary.largest_entry_bytes;
    for (const ArrowArray& part : dictionary.parts)
      below = std::max<double>({below, BytesPerItem(part, is_kept), 1.0 * LongestText(part)});
    return dictionary.largest_entry_bytes = below;
  }
  if (is_kept && format.starts_with('v')) {
    for (const std::span<const uint8_t> buffer : array.buffers) below += static_cast<double>(buffer.size());
    return below / array.length;
  }
  if (format.starts_with("w:")) return static_cast<double>(first.size()) / array.length;
  for (const ArrowArray& child : array.children) below += std::min<double>(BytesPerItem(child, is_kept), kMaxItems);
  if (format == "+s") return below;
  if (IsFixedSizeList(array)) return below * static_cast<double>(WidthOf(array));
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
  constexpr double kMostBlockBytes = 24 << 20;
  double row_bytes = 1;
  for (size_t at = 0; at < batch.columns.size(); ++at) row_bytes += BytesPerItem(batch.columns[at], batch.IsKept(at));
  // Blocks of one size reuse each other's memory.
  const double blocks = std::ceil(most_rows * row_bytes / kMostBlockBytes);
  return static_cast<uint32_t>(std::ceil(most_rows / blocks));
}

Chunk ImportRows(const ArrowBatch& batch, uint32_t begin, uint32_t end, Arena& arena) {
  arena.Reset();
  Chunk chunk;
  chunk.rows = end - begin;
  chunk.columns.reserve(batch.columns.size());
  for (const ArrowArray& array : batch.columns) {
    const bool is_kept = batch.IsKept(chunk.columns.size());
    try {
      chunk.columns.push_back(is_kept ? Column{.rows = chunk.rows, .leaves = PackRows(array, begin, end, arena)}
                              : array.is_shared ? ImportColumn(array, 0, 1, arena)
                                                : ImportColumn(array, begin, end, arena));
      chunk.columns.back().leaves.decimal = batch.decimal;
    } catch (Error& error) {
      error.input = static_cast<uint32_t>(chunk.columns.size());
      if (!is_kept && !array.is_shared) error.row = FindBadRow(array, begin, end, arena);
      throw;
    }
  }
  return chunk;
}

}  // namespace serrate
