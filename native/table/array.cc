#include "table/array.h"

#include <algorithm>
#include <string_view>

#include "formats/arrow/exact_text.h"

namespace serrate {
namespace {

Leaves LeavesOf(const Array& array) {
  if (array.length == 0) return {};
  Leaves leaves = NumberLeaves(array.leaf_type(), array.data.data(), array.length);
  leaves.validity = array.ValidityView();
  if (leaves.type != LeafType::kText) return leaves;
  leaves.begins = array.offsets.data();
  leaves.ends = leaves.begins + 1;
  leaves.end_byte = static_cast<uint32_t>(std::min<size_t>(array.data.size(), kMaxItems));
  return leaves;
}

/// For text that lies end to end, as Arrow's does.
Array CopyPackedText(const Array& type, const Leaves& leaves, uint32_t begin, uint32_t end) {
  Array array{.format = type.format, .length = end - begin, .offsets = {leaves.begins + begin, leaves.ends + end}};
  const uint32_t first_byte = array.offsets[0];
  for (uint32_t& offset : array.offsets) offset -= first_byte;
  array.data.resize(array.offsets.back() + kTextPaddingBytes);
  std::copy_n(leaves.data + first_byte, array.offsets.back(), array.data.data());
  return array;
}

Array CopyLeaves(const Array& type, const Leaves& leaves, uint32_t begin, uint32_t end) {
  const uint32_t length = end - begin;
  if (type.leaf_type() == LeafType::kNull) return {.format = type.format, .length = length};
  const size_t size_bytes = SizeOf(type.leaf_type());
  const bool is_dense = leaves.type != LeafType::kNull && leaves.indices == nullptr && leaves.validity.bits == nullptr;
  if (is_dense && size_bytes == 0 && leaves.ends == leaves.begins + 1) return CopyPackedText(type, leaves, begin, end);
  const auto text_at = [&](uint32_t at, KeyBuffer&) { return leaves.TextAt(begin + at); };
  Array array = size_bytes == 0 ? TextArray(type.format, length, text_at) : NumberArray(type.format, length);
  if (is_dense) {
    if (size_bytes > 0) std::copy_n(leaves.data + begin * size_bytes, length * size_bytes, array.data.data());
    return array;
  }
  // Import turns the nulls of a text dictionary with deltas into empty text.
  const bool is_empty_null = size_bytes == 0 && leaves.dictionary != nullptr && leaves.dictionary->parts.size() > 1;
  array.MarkNulls([&](uint32_t at) {
    return is_empty_null ? leaves.TextAt(begin + at).size > 0 : leaves.EntryOf(begin + at) != kNoIndex;
  });
  for (uint32_t at = 0; size_bytes > 0 && at < length; ++at) {
    const uint32_t entry = leaves.EntryOf(begin + at);
    if (entry != kNoIndex) std::memcpy(&array.data[at * size_bytes], leaves.data + entry * size_bytes, size_bytes);
  }
  return array;
}

Array CopyLevel(const Array& type, const Column& column, uint32_t depth, uint32_t begin, uint32_t end) {
  if (depth == column.depth) return CopyLeaves(type, column.leaves, begin, end);
  const Level& level = column.levels[depth];
  Array array{.format = type.format, .length = end - begin};
  array.offsets.reserve(size_t{array.length} + 1);
  for (uint32_t list = begin; list <= end; ++list) array.offsets.push_back(level.At(list) - level.At(begin));
  array.MarkNulls([&](uint32_t at) { return level.validity.Has(begin + at); });
  array.children.push_back(CopyLevel(type.children[0], column, depth + 1, level.At(begin), level.At(end)));
  if (type.format == "+m") {
    array.children.push_back(CopyLeaves(type.children[1], column.weights, level.At(begin), level.At(end)));
  }
  return array;
}

}  // namespace

LeafType Array::leaf_type() const {
  constexpr std::string_view kFormats = "ncCsSiIlLefgu";  // In the order of LeafType.
  const size_t found = kFormats.find(format == "b" ? 'C' : format == "z" ? 'u' : format[0]);
  return found == std::string_view::npos ? LeafType::kNull : static_cast<LeafType>(found);
}

bool Array::HasSameType(const Array& other) const {
  return format == other.format && std::ranges::equal(children, other.children, &Array::HasSameType);
}

Column Array::View(DecimalMark decimal) const {
  Column column{.rows = length};
  const Array* array = this;
  for (; !array->children.empty(); array = array->children.data()) {
    column.levels[column.depth++] = {array->offsets.data(), array->length, array->ValidityView()};
    column.weighted = array->format == "+m";
    if (column.weighted) column.weights = LeavesOf(array->children[1]);
  }
  column.leaves = LeavesOf(*array);
  column.leaves.decimal = decimal;
  return column;
}

Array PlainTypeOf(const ArrowArray& array) {
  if (array.dictionary) return array.dictionary->parts.empty() ? Array{"n"} : PlainTypeOf(array.dictionary->parts[0]);
  if (array.format == "+s") return PlainTypeOf(array.children.at(0));
  if (array.format == "U" || array.format == "vu" || ExactText::Of(array.format)) return {"u"};
  if (array.format == "Z" || array.format == "vz" || array.format.starts_with("w:")) return {"z"};
  Array type{array.children.size() == 1 ? "+l" : array.format};
  for (const ArrowArray& child : array.children) type.children.push_back(PlainTypeOf(child));
  return type;
}

Array CopyRows(const Array& type, const Column& column, uint32_t begin, uint32_t end) {
  return CopyLevel(type, column, 0, begin, end);
}

Array NumberArray(std::string format, uint32_t length) {
  Array array{.format = std::move(format), .length = length};
  array.data.resize(size_t{length} * SizeOf(array.leaf_type()));
  return array;
}

}  // namespace serrate
