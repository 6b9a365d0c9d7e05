#include "table/arrow_export.h"

#include <algorithm>

namespace serrate {
namespace {

constexpr uint32_t kBatchRows = 65536;
/// Under the stored format's limit of 64 MiB, with room for padding.
constexpr uint64_t kBatchBytes = uint64_t{60} << 20;

/// In whole words, as Arrow pads them.
uint64_t BitmapBytes(uint64_t bits) { return (bits + 63) / 64 * sizeof(uint64_t); }

void SetBit(uint8_t* bits, uint64_t at, bool value) { bits[at / 8] |= static_cast<uint32_t>(value) << (at % 8); }

bool Continues(const TableBlock& block, const TableBlock& previous) {
  return block.origin.file == previous.origin.file && block.origin.row == previous.origin.row + previous.rows &&
         std::ranges::equal(block.columns, previous.columns, &Array::HasSameType);
}

/// Appends the end of each record batch.
void Cut(const Table& table, uint32_t begin, uint32_t end, std::vector<uint32_t>& cuts) {
  const uint32_t rows = end - begin;
  if (rows == 1 || (rows <= kBatchRows && SizeBytesOf(table, begin, end) <= kBatchBytes)) return cuts.push_back(end);
  const uint32_t step = std::min(kBatchRows, (rows + 1) / 2);
  for (uint32_t first = begin; first < end; first += step) Cut(table, first, std::min(end, first + step), cuts);
}

}  // namespace

ArrayExport::ArrayExport(const Table& table, uint32_t column, uint32_t begin, uint32_t end) {
  for (const TableBlock& block : table.BlocksOf(begin, end)) {
    slices_.push_back({&block.columns.at(column), std::max(begin, block.start) - block.start,
                       std::min(end - block.start, block.rows)});
  }
}

uint64_t ArrayExport::length() const {
  uint64_t total = 0;
  for (const ArraySlice& slice : slices_) total += slice.end - slice.begin;
  return total;
}

uint64_t ArrayExport::validity_bytes() const {
  const bool has_none = std::ranges::all_of(slices_, [](const auto& slice) { return slice.array->validity.empty(); });
  return has_none ? 0 : BitmapBytes(length());
}

uint64_t ArrayExport::offset_bytes() const {
  return slices_[0].array->offsets.empty() ? 0 : (length() + 1) * sizeof(uint32_t);
}

uint64_t ArrayExport::data_bytes() const {
  const LeafType type = slices_[0].array->leaf_type();
  if (type != LeafType::kText) return format() == "b" ? BitmapBytes(length()) : length() * SizeOf(type);
  uint64_t total = 0;
  for (const auto& [array, begin, end] : slices_) total += array->offsets[end] - array->offsets[begin];
  return total;
}

std::vector<ArrayExport> ArrayExport::children() const {
  std::vector<ArrayExport> children(slices_[0].array->children.size(), ArrayExport());
  for (size_t child = 0; child < children.size(); ++child) {
    for (const auto& [array, begin, end] : slices_) {
      children[child].slices_.push_back({&array->children[child], array->offsets[begin], array->offsets[end]});
    }
  }
  return children;
}

// Every item counts for a bit, so that a record batch's limit also bounds lists of the null type.
uint64_t ArrayExport::SizeBytes() const {
  uint64_t total = BitmapBytes(length()) + offset_bytes() + data_bytes();
  for (const ArrayExport& child : children()) total += child.SizeBytes();
  return total;
}

void ArrayExport::CopyTo(uint8_t* validity, uint32_t* offsets, uint8_t* data) const {
  const bool has_validity = validity_bytes() > 0;
  uint64_t first = 0;
  for (const auto& [array, begin, end] : slices_) {
    const Validity own = array->ValidityView();
    for (uint32_t at = begin; has_validity && at < end; ++at) SetBit(validity, first + at - begin, own.Has(at));
    for (uint32_t at = begin + 1; !array->offsets.empty() && at <= end; ++at) {
      offsets[first + at - begin] = offsets[first] + array->offsets[at] - array->offsets[begin];
    }
    const uint8_t* values = array->data.data();
    if (array->format == "b") {
      for (uint32_t at = begin; at < end; ++at) SetBit(data, first + at - begin, values[at] != 0);
    } else if (array->leaf_type() == LeafType::kText) {
      data = std::copy(values + array->offsets[begin], values + array->offsets[end], data);
    } else {
      const size_t size_bytes = SizeOf(array->leaf_type());
      data = std::copy(values + begin * size_bytes, values + end * size_bytes, data);
    }
    first += end - begin;
  }
}

uint64_t SizeBytesOf(const Table& table, uint32_t begin, uint32_t end) {
  uint64_t total = 0;
  for (uint32_t column = 0; column < table.BlockOf(begin).columns.size(); ++column) {
    total += ArrayExport(table, column, begin, end).SizeBytes();
  }
  return total;
}

std::vector<TableSegment> SegmentsOf(const Table& table) {
  const std::span<const TableBlock> blocks = table.blocks();
  std::vector<TableSegment> segments;
  for (size_t at = 0; at < blocks.size(); ++at) {
    const TableBlock& first = blocks[at];
    while (at + 1 < blocks.size() && Continues(blocks[at + 1], blocks[at])) ++at;
    segments.push_back({first.origin, first.decimal, {first.start}});
    Cut(table, first.start, blocks[at].start + blocks[at].rows, segments.back().cuts);
  }
  return segments;
}

}  // namespace serrate
