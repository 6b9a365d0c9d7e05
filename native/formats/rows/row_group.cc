#include "formats/rows/row_group.h"

#include <algorithm>
#include <optional>

#include "core/utf8.h"
#include "formats/arrow/arrow_buffers.h"
#include "formats/arrow/growing_buffer.h"

namespace serrate {
namespace {

/// The caller's thread copies this in about a millisecond.
constexpr uint64_t kMostBytesAtOnce = 4 << 20;
constexpr std::string_view kChunkedList = "+c";

ArrowRange RangeOf(const ArrowArray& array, uint64_t begin, uint64_t end) {
  if (begin > end) throw Malformed("its offsets run backwards");
  if (end > array.length) throw Malformed("an array is too short");
  return {array, begin, static_cast<uint32_t>(end - begin)};
}

const ArrowArray& ChildOf(const ArrowArray& array, size_t index) {
  if (index >= array.children.size()) throw Malformed("a child is absent");
  return array.children[index];
}

/// Calls `visit` with a zero of the type of the field's offsets.
template <class Visit>
auto WithOffsetType(const RowField& field, const Visit& visit) {
  return field.width == sizeof(int64_t) ? visit(int64_t{0}) : visit(int32_t{0});
}

/// What the items take once copied, and a byte more each. It reads only the offsets at the ends.
uint64_t MeasureBytes(const RowField& field, const ArrowRange& range) {
  if (range.count == 0) return 0;
  uint64_t size_bytes = uint64_t{range.count} * (field.width + 1);
  if (field.kind == RowField::kStruct) {
    for (size_t at = 0; at < field.children.size(); ++at) {
      size_bytes +=
          MeasureBytes(field.children[at], RangeOf(ChildOf(range.array, at), range.begin, range.begin + range.count));
    }
  }
  if (!(field.IsBytes() || field.IsList()) || range.array.format == kChunkedList) return size_bytes;
  const auto [begin, end] = WithOffsetType(field, [&](auto zero) {
    const auto* offsets = ItemsOf<decltype(zero)>(range, 0, 1);
    return std::pair<uint64_t, uint64_t>(offsets[0], offsets[range.count]);
  });
  if (field.IsList()) return size_bytes + MeasureBytes(field.children[0], RangeOf(ChildOf(range.array, 0), begin, end));
  if (begin > end || end > BufferOf(range.array, 1).size()) throw Malformed("its offsets run past their buffer");
  return size_bytes + (end - begin);
}

void AppendBits(const Validity& bits, uint32_t count, std::vector<uint8_t>& bytes) {
  bytes.resize(bytes.size() + count);
  uint8_t* const to = bytes.data() + bytes.size() - count;
  for (uint32_t item = 0; item < count; ++item) to[item] = bits.Has(item) ? 1 : 0;
}

/// Gives the bytes or child items that the range spans.
std::pair<uint64_t, uint64_t> AppendOffsets(const RowField& field, const ArrowRange& range, uint64_t limit,
                                            RowArray& copy) {
  return WithOffsetType(field, [&](auto zero) {
    const auto* offsets = OffsetsOf<decltype(zero)>(range, limit);
    const std::pair<uint64_t, uint64_t> spanned(offsets[0], offsets[range.count]);
    CheckColumnSize(copy.offsets.back() + spanned.second - spanned.first);
    const auto shift = static_cast<uint32_t>(copy.offsets.back() - spanned.first);
    const size_t count = range.count;
    copy.offsets.resize(copy.offsets.size() + count);
    uint32_t* const to = copy.offsets.data() + copy.offsets.size() - count;
    for (size_t item = 0; item < count; ++item) to[item] = static_cast<uint32_t>(offsets[item + 1]) + shift;
    return spanned;
  });
}

void AppendBytes(std::span<const uint8_t> from, uint64_t begin, uint64_t end, RowArray& copy) {
  if (end > from.size()) throw Malformed("a buffer is too short");
  copy.values.insert(copy.values.end(), from.data() + begin, from.data() + end);
}

/// The range holds whole runs.
void AppendStrided(const ArrowRange& range, size_t run, size_t stride, RowArray& copy) {
  const size_t first = range.begin / run;
  const size_t runs = range.count / run;
  const size_t spanned = (runs - 1) * stride + run;
  const auto* from = ItemsOf<uint32_t>({range.array, first * stride, 0}, 0, spanned);
  copy.values.resize(copy.values.size() + range.count * sizeof(uint32_t));
  uint8_t* const to = copy.values.data() + copy.values.size() - range.count * sizeof(uint32_t);
  if (run == 1) {
    for (size_t at = 0; at < runs; ++at) std::memcpy(to + at * sizeof(uint32_t), from + at * stride, sizeof(uint32_t));
  } else {
    const size_t run_bytes = run * sizeof(uint32_t);
    for (size_t at = 0; at < runs; ++at) std::memcpy(to + at * run_bytes, from + at * stride, run_bytes);
  }
}

void AppendItems(const RowField& field, const ArrowRange& range, const GivenColumn& column, RowArray& copy) {
  if (range.count == 0) return;
  const ArrowArray& array = range.array;
  const uint64_t end = range.begin + range.count;
  if (!array.validity.empty() || !copy.validity.empty()) {
    copy.validity.resize(copy.length, 1);
    AppendBits(ValidityOf(range), range.count, copy.validity);
  }
  copy.length = CheckColumnSize(uint64_t{copy.length} + range.count);
  if (field.kind == RowField::kStruct) {
    for (size_t at = 0; at < field.children.size(); ++at) {
      AppendItems(field.children[at], RangeOf(ChildOf(array, at), range.begin, end), column, copy.children[at]);
    }
  } else if (array.format == kChunkedList) {
    for (const ArrowArray& chunk : array.children) {
      AppendItems(field.children[0], RangeOf(chunk, 0, chunk.length), column, copy.children[0]);
    }
    copy.offsets.push_back(copy.children[0].length);
  } else if (field.IsList()) {
    const ArrowArray& child = ChildOf(array, 0);
    const auto [first, last] = AppendOffsets(field, range, child.length, copy);
    AppendItems(field.children[0], RangeOf(child, first, last), column, copy.children[0]);
  } else if (field.IsBytes()) {
    const auto [first, last] = AppendOffsets(field, range, BufferOf(array, 1).size(), copy);
    AppendBytes(BufferOf(array, 1), first, last, copy);
  } else if (field.kind == RowField::kBool) {
    AppendBits(BitsOf(range, BufferOf(array, 0)), range.count, copy.values);
  } else if (column.run > 0) {
    AppendStrided(range, column.run, column.stride, copy);
  } else if (field.kind != RowField::kNull) {
    AppendBytes(BufferOf(array, 0), range.begin * field.width, end * field.width, copy);
  }
}

RowArray EmptyArrayOf(const RowField& field) {
  RowArray array;
  for (const RowField& child : field.children) array.children.push_back(EmptyArrayOf(child));
  return array;
}

void ClearArray(RowArray& array) {
  array.length = 0;
  array.validity.clear();
  array.offsets.resize(1);
  array.values.clear();
  for (RowArray& child : array.children) ClearArray(child);
}

std::optional<uint32_t> FindBadText(const RowField& field, const RowArray& array) {
  for (size_t at = 0; at < field.children.size(); ++at) {
    if (const auto item = FindBadText(field.children[at], array.children[at]))
      return field.IsList() ? array.ListOf(*item) : item;
  }
  if (field.kind != RowField::kText) return std::nullopt;
  uint8_t bits = 0;
  for (const uint8_t byte : array.values) bits |= byte;
  for (uint32_t item = 0; bits >= 0x80 && item < array.length; ++item) {
    if (array.IsValid(item) && !IsUtf8(BytesOf(array.BytesAt(item)))) return item;
  }
  return std::nullopt;
}

/// Calls `visit` with the place of each column, which an error gets as its input.
template <class Visit>
void ForEachColumn(size_t count, const Visit& visit) {
  for (uint32_t column = 0; column < count; ++column) {
    try {
      visit(column);
    } catch (Error& error) {
      error.input = column;
      throw;
    }
  }
}

}  // namespace

uint32_t RowArray::ListOf(uint32_t child_item) const {
  return std::ranges::upper_bound(offsets, child_item) - offsets.begin() - 1;
}

RowGroup::Appended RowGroup::Append(std::span<const RowField> fields, std::span<const GivenColumn> given,
                                    uint32_t begin, uint32_t end, Limits limits) {
  const auto range_of = [&](uint32_t column, uint32_t count) {
    const uint64_t first = uint64_t{given[column].first} + begin;
    return RangeOf(given[column].array, first, first + count);
  };
  const auto measure = [&](uint32_t count) {
    uint64_t size_bytes = 0;
    ForEachColumn(fields.size(),
                  [&](uint32_t column) { size_bytes += MeasureBytes(fields[column], range_of(column, count)); });
    return size_bytes;
  };
  const uint64_t room_bytes = limits.size_bytes - std::min(size_bytes_, limits.size_bytes);
  if (rows_ > 0 && measure(1) > room_bytes) return {0, true};
  uint32_t count = 1;
  uint32_t most = std::min(end - begin, limits.rows - rows_);
  for (uint32_t tried = most; count < most; tried = (count + most + 1) / 2) {
    if (measure(tried) <= std::min(room_bytes, kMostBytesAtOnce)) {
      count = tried;
    } else {
      most = tried - 1;
    }
  }

  while (columns_.size() < fields.size()) columns_.push_back(EmptyArrayOf(fields[columns_.size()]));
  ForEachColumn(fields.size(), [&](uint32_t column) {
    AppendItems(fields[column], range_of(column, count), given[column], columns_[column]);
  });
  size_bytes_ += measure(count);
  rows_ += count;
  return {count, rows_ == limits.rows || (count < end - begin && measure(count + 1) > room_bytes)};
}

void RowGroup::CheckText(std::span<const RowField> fields) const {
  ForEachColumn(fields.size(), [&](uint32_t column) {
    const std::optional<uint32_t> row = FindBadText(fields[column], columns_[column]);
    if (!row) return;
    Error error(ErrorCode::kBadData, "the text is not UTF-8. Save its source as UTF-8, or give the column as binary.");
    error.row = row;
    throw Error(error);
  });
}

void RowGroup::Clear() {
  for (RowArray& column : columns_) ClearArray(column);
  rows_ = 0;
  size_bytes_ = 0;
}

}  // namespace serrate
