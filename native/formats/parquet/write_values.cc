#include "formats/parquet/write_values.h"

#include <algorithm>
#include <type_traits>

#include "core/bytes.h"
#include "formats/parquet/write_bytes.h"

namespace serrate::parquet::writing {
namespace {

/// Calls `convert` with the item of each value.
template <class T, class Convert>
std::span<const T> Gather(const Levels& levels, std::vector<T>& scratch, const Convert& convert) {
  const size_t count = levels.values();
  T* const values = RoomIn(scratch, count);
  for (size_t at = 0; at < count; ++at) values[at] = convert(levels.ItemOf(at));
  return {values, count};
}

/// The low bytes of a decimal, where the others only repeat their sign.
std::string_view NarrowDecimal(const LeafColumn& leaf, const Levels& levels, uint32_t item, size_t size_bytes) {
  const std::string_view bytes = levels.array().FixedAt(item, leaf.field().width);
  const char sign = static_cast<int8_t>(bytes[size_bytes - 1]) < 0 ? '\xFF' : '\0';
  if (bytes.find_first_not_of(sign, size_bytes) == std::string_view::npos) return bytes.substr(0, size_bytes);
  throw levels.BadItem(item, "the decimal has more digits than its type's precision. Cast the column to a wider type.");
}

template <class T>
std::span<const T> Numbers(const LeafColumn& leaf, const Levels& levels, std::vector<T>& scratch) {
  const RowField& field = leaf.field();
  const RowArray& array = levels.array();
  if (field.kind == RowField::kDecimal) {
    return Gather(levels, scratch, [&](uint32_t item) {
      return LoadUnaligned<T>(BytesOf(NarrowDecimal(leaf, levels, item, sizeof(T))).data);
    });
  }
  if (field.kind == RowField::kDate && field.width == sizeof(int64_t)) {
    return Gather(levels, scratch, [&](uint32_t item) {
      constexpr int64_t kDayMs = 86'400'000;
      const auto ms = array.At<int64_t>(item);
      if (static_cast<int32_t>(ms / kDayMs) * kDayMs == ms) return ms / kDayMs;
      throw levels.BadItem(item, "the date is not a whole day that Parquet can hold. Cast the column to a timestamp.");
    });
  }
  if ((field.kind == RowField::kTime || field.kind == RowField::kTimestamp) && field.scale == 0) {
    return Gather(levels, scratch, [&](uint32_t item) {
      std::make_signed_t<T> ms = 0;
      if (!__builtin_mul_overflow(array.SignedAt(item, field.width), 1000, &ms)) return ms;
      throw levels.BadItem(item, "as seconds, the time is too large for Parquet. Check the column's unit.");
    });
  }
  if (field.width == sizeof(T) && levels.uses_every_item()) return array.Items<T>();
  if (field.kind == RowField::kUint)
    return Gather(levels, scratch, [&](uint32_t item) { return array.UnsignedAt(item, field.width); });
  return Gather(levels, scratch, [&](uint32_t item) { return array.SignedAt(item, field.width); });
}

std::span<const std::string_view> ByteArrays(const LeafColumn& leaf, const Levels& levels, ValueScratch& scratch) {
  const RowField& field = leaf.field();
  const RowArray& array = levels.array();
  if (field.IsBytes()) return Gather(levels, scratch.views, [&](uint32_t item) { return array.BytesAt(item); });
  if (field.kind != RowField::kDecimal)
    return Gather(levels, scratch.views, [&](uint32_t item) { return array.FixedAt(item, field.width); });
  auto* to = reinterpret_cast<char*>(RoomIn(scratch.bytes, levels.values() * leaf.size_bytes));
  return Gather(levels, scratch.views, [&](uint32_t item) {
    const std::string_view little_endian = NarrowDecimal(leaf, levels, item, leaf.size_bytes);
    to = std::reverse_copy(little_endian.begin(), little_endian.end(), to);
    return std::string_view(to - leaf.size_bytes, to);
  });
}

}  // namespace

Values PhysicalValues(const LeafColumn& leaf, const Levels& levels, ValueScratch& scratch) {
  switch (leaf.type) {
    case PhysicalType::kBoolean:
      return Gather(levels, scratch.bytes, [&](uint32_t item) { return levels.array().values[item]; });
    case PhysicalType::kInt32:
    case PhysicalType::kFloat:
      return Numbers(leaf, levels, scratch.words);
    case PhysicalType::kInt64:
    case PhysicalType::kDouble:
      return Numbers(leaf, levels, scratch.long_words);
    default:
      return ByteArrays(leaf, levels, scratch);
  }
}

}  // namespace serrate::parquet::writing
