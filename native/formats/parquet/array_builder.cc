#include "formats/parquet/array_builder.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

namespace serrate::parquet {
namespace {

using Field = Projection::Field;

/// In place, from the back. A null's slot is zeroed.
template <class T>
void SpreadValues(GrowingBuffer& buffer, std::span<const uint8_t> slots, size_t count) {
  buffer.Extend<T>(slots.size() - count);
  auto* const values = reinterpret_cast<T*>(buffer.data());
  for (size_t slot = slots.size(); slot > count;) {
    const uint8_t is_present = slots[--slot];
    count -= is_present;
    values[slot] = values[count] & static_cast<T>(T{0} - is_present);
  }
}

void SpreadWideValues(GrowingBuffer& buffer, std::span<const uint8_t> slots, size_t count, size_t width) {
  buffer.Extend((slots.size() - count) * width);
  for (size_t slot = slots.size(); slot > count;) {
    uint8_t* const to = buffer.data() + --slot * width;
    slots[slot] != 0 ? std::memmove(to, buffer.data() + --count * width, width) : std::memset(to, 0, width);
  }
}

void SpreadOffsets(GrowingBuffer& buffer, std::span<const uint8_t> slots, size_t count) {
  buffer.Extend<uint32_t>(slots.size() - count);
  auto* const offsets = reinterpret_cast<uint32_t*>(buffer.data());
  for (size_t slot = slots.size(); slot > count; count -= slots[--slot]) offsets[slot] = offsets[count];
}

/// The bytes of a value in an Arrow format that is neither text nor bool.
size_t WidthOf(const std::string& format, const SchemaNode& node) {
  if (format.starts_with("w:")) return std::strtoul(format.c_str() + 2, nullptr, 10);
  if (format.starts_with("d:")) {
    const bool has_bits = std::ranges::count(format, ',') == 2;
    return has_bits ? std::strtoul(format.c_str() + format.rfind(',') + 1, nullptr, 10) / 8 : 16;
  }
  if (format == "c" || format == "C") return 1;
  if (format == "s" || format == "S") return 2;
  return node.physical == PhysicalType::kInt96 ? sizeof(int64_t) : node.width;
}

uint64_t RowOfSlot(const SchemaNode& node, const LeafRows& leaf, size_t slot) {
  if (node.levels.repetition == 0) return slot;
  uint64_t rows = 0;
  for (size_t at = 0, slots = 0; slots <= slot; ++at) {
    rows += leaf.repetitions.data()[at] == 0 ? 1 : 0;
    slots += leaf.definitions.data()[at] >= node.levels.exists ? 1 : 0;
  }
  return rows - 1;
}

/// Widens or narrows a signed integer of any length, to little-endian.
void ConvertDecimal(std::span<const uint8_t> from, bool is_big_endian, std::span<uint8_t> to) {
  const auto byte = [&](size_t place) { return from[is_big_endian ? from.size() - 1 - place : place]; };
  const uint8_t sign = !from.empty() && byte(from.size() - 1) >= 0x80 ? 0xFF : 0;
  for (size_t place = 0; place < to.size(); ++place) to[place] = place < from.size() ? byte(place) : sign;
  bool fits = (to.back() ^ sign) < 0x80;
  for (size_t place = to.size(); place < from.size(); ++place) fits &= byte(place) == sign;
  RequireValid(fits, "a decimal has more digits than its type allows");
}

/// From the nanoseconds of the day and the Julian day. A null's zeros stay 0.
int64_t NanosecondsOf(const uint8_t* int96) {
  constexpr int64_t kJulianDayOf1970 = 2'440'588;
  constexpr int64_t kNanosecondsInDay = 86'400'000'000'000;
  const int64_t day = LoadUnaligned<int32_t>(int96 + sizeof(int64_t));
  if (day == 0) return 0;
  const __int128 total = __int128{day - kJulianDayOf1970} * kNanosecondsInDay + LoadUnaligned<int64_t>(int96);
  if (total == static_cast<int64_t>(total)) return static_cast<int64_t>(total);
  throw Error(ErrorCode::kLimit,
              "an INT96 time lies outside the years 1678 to 2261, which are all that its nanoseconds can hold. Write "
              "it as TIMESTAMP_MICROS (in Spark, spark.sql.parquet.outputTimestampType).");
}

/// It may write a few bytes past `to`.
void ConvertValue(const SchemaNode& node, bool is_decimal, std::span<const uint8_t> value, std::span<uint8_t> to) {
  if (is_decimal) return ConvertDecimal(value, /*is_big_endian=*/node.physical >= PhysicalType::kByteArray, to);
  const int64_t number =
      node.physical == PhysicalType::kInt96 ? NanosecondsOf(value.data()) : LoadUnaligned<int32_t>(value.data());
  std::memcpy(to.data(), &number, sizeof(number));
}

}  // namespace

GrowingBuffer& ArrayBuilder::NewBuffer() {
  if (used_buffers_ == buffers_.size()) buffers_.emplace_back();
  buffers_[used_buffers_].Clear();
  return buffers_[used_buffers_++];
}

std::span<const uint8_t> ArrayBuilder::SlotsOf(NodeLevels node, const LeafRows& leaf) {
  const size_t count = leaf.level_count;
  const uint8_t* const definitions = leaf.definitions.data();
  const uint8_t* const repetitions = leaf.repetitions.data();
  slots_.Clear();
  uint8_t* const slots = slots_.Extend(count);
  if (leaf.repetitions.size() == 0) {
    for (size_t at = 0; at < count; ++at) slots[at] = definitions[at] >= node.defined ? 1 : 0;
    return {slots, count};
  }
  size_t found = 0;
  for (size_t at = 0; at < count; ++at) {
    slots[found] = definitions[at] >= node.defined ? 1 : 0;
    found += static_cast<size_t>((repetitions[at] <= node.repetition) & (definitions[at] >= node.exists));
  }
  return {slots, found};
}

/// The flags must be followed by slack.
std::span<const uint8_t> ArrayBuilder::BitmapOf(std::span<const uint8_t> flags) {
  const size_t size_bytes = (flags.size() + 7) / 8;
  uint8_t* const bits = NewBuffer().Extend(size_bytes);
  for (size_t at = 0; at < size_bytes; ++at) {
    // The product gathers the lowest bit of each byte in the top one.
    bits[at] = (LoadUnaligned<uint64_t>(flags.data() + 8 * at) & 0x0101010101010101) * 0x0102040810204080 >> 56;
  }
  return {bits, size_bytes};
}

void ArrayBuilder::MakeRoomForNulls(const SchemaNode& node, LeafRows& leaf) {
  Values& values = leaf.values;
  if (values.count == leaf.level_count) return;
  const std::span<const uint8_t> slots = SlotsOf(node.levels, leaf);
  const size_t count = std::exchange(values.count, slots.size());
  if (values.dictionary) return SpreadValues<uint32_t>(values.indices, slots, count);
  if (node.width == 0) return SpreadOffsets(values.offsets, slots, count);
  if (node.width == sizeof(uint8_t)) return SpreadValues<uint8_t>(values.bytes, slots, count);
  if (node.width == sizeof(uint32_t)) return SpreadValues<uint32_t>(values.bytes, slots, count);
  if (node.width == sizeof(uint64_t)) return SpreadValues<uint64_t>(values.bytes, slots, count);
  SpreadWideValues(values.bytes, slots, count, node.width);
}

/// With its length and validity.
ArrowArray ArrayBuilder::StartArray(const Field& field, const LeafRows& leaf) {
  ArrowArray array{.format = field.format, .length = leaf.level_count};
  if (leaf.definitions.size() == 0) return array;
  const std::span<const uint8_t> slots = SlotsOf(field.node->levels, leaf);
  array.length = static_cast<uint32_t>(slots.size());
  if (std::memchr(slots.data(), 0, slots.size()) != nullptr) array.validity = BitmapOf(slots);
  return array;
}

void ArrayBuilder::AddValues(const SchemaNode& node, LeafRows& leaf, ArrowArray& array, uint32_t most_bytes) {
  Values& values = leaf.values;
  const bool is_decimal = node.format.starts_with("d:");
  if (node.format == "n") return;
  if (node.physical == PhysicalType::kBoolean) {
    array.buffers = {BitmapOf(values.bytes.bytes())};
    return;
  }
  if (node.width == 0 && !is_decimal) {
    array.format = values.dictionary ? std::string(1, 'I') : node.format;
    array.dictionary = values.dictionary;
    array.repays_dictionary = leaf.repays_dictionary;
    array.buffers = {values.dictionary ? values.indices.bytes() : values.offsets.bytes(), values.bytes.bytes()};
    return;
  }
  const size_t width = WidthOf(array.format, node);
  array.buffers = {values.bytes.bytes()};
  if (width == node.width && !is_decimal) return;

  RequireRoom(width * array.length, most_bytes);
  GrowingBuffer& converted = NewBuffer();
  uint8_t* to = converted.Extend(width * array.length);
  array.buffers = {converted.bytes()};
  values.ExpandIndices(most_bytes);
  const auto* offsets = reinterpret_cast<const uint32_t*>(values.offsets.data());
  for (size_t at = 0; at < array.length; ++at, to += width) {
    const std::span<const uint8_t> value =
        node.width > 0 ? values.bytes.bytes().subspan(at * node.width, node.width)
                       : values.bytes.bytes().subspan(offsets[at], offsets[at + 1] - offsets[at]);
    try {
      ConvertValue(node, is_decimal, value, {to, width});
    } catch (Error& error) {
      error.row = RowOfSlot(node, leaf, at);
      throw;
    }
  }
}

// A null list would need items, which Parquet does not store. So the others become the entries of a dictionary.
ArrowArray ArrayBuilder::AsFixedSizeLists(ArrowArray lists) {
  const uint64_t size = std::strtoull(lists.format.c_str() + 3, nullptr, 10);
  const auto* offsets = reinterpret_cast<const uint32_t*>(lists.buffers[0].data());
  GrowingBuffer& indices = NewBuffer();
  uint32_t entries = 0;
  for (uint32_t at = 0; at < lists.length; ++at) {
    const bool is_present = Validity{lists.validity.data()}.Has(at);
    if (offsets[at + 1] - offsets[at] != (is_present ? size : 0)) {
      throw Error(ErrorCode::kBadData,
                  "a list is not of the fixed size that the file's Arrow schema records. Write the "
                  "file again without that schema (in pyarrow, store_schema=False).");
    }
    indices.AppendValue(entries);
    entries += is_present ? 1 : 0;
  }
  if (entries == lists.length) return lists;
  ArrowArray array{.format = "I", .length = lists.length, .validity = lists.validity, .buffers = {indices.bytes()}};
  lists.length = entries;
  lists.validity = {};
  array.dictionary = std::make_shared<ArrowDictionary>();
  array.dictionary->parts.push_back(std::move(lists));
  return array;
}

ArrowArray ArrayBuilder::Build(const Field& field, std::span<LeafRows> leaves, uint32_t most_bytes) {
  const SchemaNode& node = *field.node;
  LeafRows& leaf = leaves[field.leaf];
  ArrowArray array = StartArray(field, leaf);
  if (field.children.empty()) {
    AddValues(node, leaf, array, most_bytes);
    return array;
  }
  uint32_t items = array.length;
  if (node.format != "+s") {
    const NodeLevels item = node.children[0].levels;
    uint32_t* const offsets = NewBuffer().Extend<uint32_t>(size_t{array.length} + 1);
    const uint8_t* const definitions = leaf.definitions.data();
    const uint8_t* const repetitions = leaf.repetitions.data();
    size_t lists = 0;
    items = 0;
    for (size_t at = 0; at < leaf.level_count; ++at) {
      offsets[lists] = items;
      lists += static_cast<size_t>((repetitions[at] < item.repetition) & (definitions[at] >= node.levels.exists));
      items += static_cast<uint32_t>((repetitions[at] <= item.repetition) & (definitions[at] >= item.exists));
    }
    offsets[lists] = items;
    RequireValid(offsets[0] == 0, "an item lies in no list");
    array.buffers = {{reinterpret_cast<const uint8_t*>(offsets), (lists + 1) * sizeof(uint32_t)}};
  }
  for (const Field& child : field.children) {
    array.children.push_back(Build(child, leaves, most_bytes));
    RequireValid(array.children.back().length == items, "the fields of a column differ in length");
  }
  return array.format.starts_with("+w:") ? AsFixedSizeLists(std::move(array)) : array;
}

}  // namespace serrate::parquet
