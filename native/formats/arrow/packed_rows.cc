#include "formats/arrow/packed_rows.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace serrate {
namespace {

[[noreturn, gnu::noinline]] void RefuseCorrupt(const char* reason) {
  throw Error(ErrorCode::kBadData,
              std::string("the Arrow data is cut short or corrupt (") + reason + "). Copy or write the file again.");
}

void RequireInRange(bool is_in_range) {
  if (!is_in_range) RefuseCorrupt("an offset is out of range");
}

void RequireSameType(bool is_same) {
  if (!is_same) RefuseCorrupt("an array does not match its type");
}

/// The bytes [begin, begin + size_bytes) of a foreign buffer.
const uint8_t* BytesAt(std::span<const uint8_t> buffer, uint64_t begin, uint64_t size_bytes) {
  RequireInRange(begin <= buffer.size() && size_bytes <= buffer.size() - begin);
  return buffer.data() + begin;
}

/// Item `index` of a buffer of integers. A negative one reads as a number that nothing holds.
uint64_t IntegerAt(std::span<const uint8_t> buffer, uint64_t index, uint32_t width, bool is_signed = true) {
  const uint8_t* at = BytesAt(buffer, index * width, width);
  const uint64_t value = width == 4   ? LoadUnaligned<uint32_t>(at)
                         : width == 8 ? LoadUnaligned<uint64_t>(at)
                         : width == 2 ? LoadUnaligned<uint16_t>(at)
                                      : *at;
  return is_signed && at[width - 1] >= 0x80 ? UINT64_MAX : value;
}

void AppendCount(GrowingBuffer& out, uint64_t count) {
  for (; count >= 0x80; count >>= 7) out.AppendValue(static_cast<uint8_t>(count | 0x80));
  out.AppendValue(static_cast<uint8_t>(count));
}

/// Packs items of one foreign array, which it borrows.
class Packer {
 public:
  explicit Packer(const ArrowArray& array) : array_(array), layout_(ArrowLayout::Of(array)) {
    for (const ArrowArray& child : array.dictionary ? array.dictionary->parts : array.children) {
      children_.emplace_back(child);
      if (array.dictionary) part_starts_.push_back(part_starts_.back() + child.length);
    }
    RequireSameType(!array.dictionary || (layout_.kind == ArrowLayout::kFixedWidth && array.format.size() == 1));
  }

  void Pack(uint64_t begin, uint64_t end, GrowingBuffer& out) const {
    if (begin == end) return;
    if (layout_.kind == ArrowLayout::kNull) return AppendCount(out, 2 * (end - begin) + 1);
    RequireInRange(end <= array_.length);
    if (array_.validity.empty()) return PackRun(begin, end, out);
    while (begin < end) {
      const bool is_present = BitAt(array_.validity, begin);
      uint64_t run_end = begin + 1;
      while (run_end < end && BitAt(array_.validity, run_end) == is_present) ++run_end;
      is_present ? PackRun(begin, run_end, out) : AppendCount(out, 2 * (run_end - begin) + 1);
      begin = run_end;
    }
  }

 private:
  std::span<const uint8_t> Buffer(uint64_t index) const {
    RequireInRange(index < array_.buffers.size());
    return array_.buffers[index];
  }

  bool BitAt(std::span<const uint8_t> bitmap, uint64_t item) const {
    const uint64_t bit = array_.first_bit + item;
    return (*BytesAt(bitmap, bit / 8, 1) >> (bit % 8) & 1) != 0;
  }

  /// None of the items is null.
  void PackRun(uint64_t begin, uint64_t end, GrowingBuffer& out) const {
    if (array_.dictionary) {
      for (uint64_t item = begin; item < end; ++item) PackEntry(item, out);
      return;
    }
    AppendCount(out, 2 * (end - begin));
    switch (layout_.kind) {
      case ArrowLayout::kNull:
        return;
      case ArrowLayout::kBool:
        for (uint64_t item = begin; item < end; ++item) out.AppendValue<uint8_t>(BitAt(Buffer(0), item) ? 1 : 0);
        return;
      case ArrowLayout::kFixedWidth: {
        const uint64_t size_bytes = (end - begin) * layout_.width;
        return out.Append(BytesAt(Buffer(0), begin * layout_.width, size_bytes), size_bytes);
      }
      case ArrowLayout::kText:
      case ArrowLayout::kList:
        for (uint64_t item = begin; item < end; ++item) PackByOffsets(item, out);
        return;
      case ArrowLayout::kView:
        for (uint64_t item = begin; item < end; ++item) PackView(item, out);
        return;
      case ArrowLayout::kFixedSizeList:
        return children_[0].Pack(begin * layout_.width, end * layout_.width, out);
      case ArrowLayout::kStruct:
        for (const Packer& field : children_) field.Pack(begin, end, out);
        return;
    }
  }

  void PackEntry(uint64_t item, GrowingBuffer& out) const {
    const uint64_t entry = IntegerAt(Buffer(0), item, layout_.width, /*is_signed=*/array_.format[0] >= 'a');
    RequireInRange(entry < part_starts_.back());
    const auto start = std::upper_bound(part_starts_.begin(), part_starts_.end(), entry) - 1;
    children_[start - part_starts_.begin()].Pack(entry - *start, entry - *start + 1, out);
  }

  void PackByOffsets(uint64_t item, GrowingBuffer& out) const {
    const uint64_t begin = IntegerAt(Buffer(0), item, layout_.width);
    const uint64_t end = IntegerAt(Buffer(0), item + 1, layout_.width);
    const bool is_list = layout_.kind == ArrowLayout::kList;
    RequireInRange(begin <= end && end <= (is_list ? array_.children[0].length : Buffer(1).size()));
    AppendCount(out, end - begin);
    is_list ? children_[0].Pack(begin, end, out) : out.Append(Buffer(1).data() + begin, end - begin);
  }

  void PackView(uint64_t item, GrowingBuffer& out) const {
    std::array<uint32_t, 4> words = {};
    const uint8_t* view = BytesAt(Buffer(0), item * ArrowLayout::kViewBytes, ArrowLayout::kViewBytes);
    std::memcpy(words.data(), view, ArrowLayout::kViewBytes);
    const auto [size, prefix, buffer, offset] = words;
    const bool is_inline = size <= ArrowLayout::kInlineViewBytes;
    AppendCount(out, size);
    out.Append(is_inline ? view + sizeof(size) : BytesAt(Buffer(uint64_t{1} + buffer), offset, size), size);
  }

  const ArrowArray& array_;
  const ArrowLayout layout_;
  /// The array's children, or the parts of its dictionary.
  std::vector<Packer> children_;
  std::vector<uint64_t> part_starts_ = {0};
};

/// Reads packed bytes from the front.
class PackedReader {
 public:
  explicit PackedReader(std::span<const uint8_t> bytes) : left_(bytes) {}

  bool IsAtEnd() const { return left_.empty(); }

  const uint8_t* Take(uint64_t size_bytes) {
    RequireSameType(size_bytes <= left_.size());
    return std::exchange(left_, left_.subspan(size_bytes)).data();
  }

  uint64_t TakeCount() {
    uint64_t count = 0;
    for (uint32_t shift = 0;; shift += 7) {
      RequireSameType(shift < 64);
      const uint64_t byte = *Take(1);
      count |= (byte & 0x7F) << shift;
      if (byte < 0x80) return count;
    }
  }

 private:
  std::span<const uint8_t> left_;
};

/// Arrow pads a bitmap to 8 bytes.
void AppendBits(GrowingBuffer& bitmap, uint64_t first_bit, uint64_t count, bool is_set) {
  bitmap.AppendZeros(RoundUp(first_bit + count, 64) / 8 - bitmap.size());
  for (uint64_t bit = first_bit; is_set && bit < first_bit + count; ++bit) bitmap.data()[bit / 8] |= 1U << (bit % 8);
}

/// Adds items to an array, which it borrows. What lies under a null is zero, empty or null.
class Unpacker {
 public:
  Unpacker(const ArrowArray& type, UnpackedArray& array) : layout_(ArrowLayout::Of(type)), array_(array) {
    array.children.resize(type.children.size());
    for (size_t at = 0; at < type.children.size(); ++at) children_.emplace_back(type.children[at], array.children[at]);
    if (layout_.kind == ArrowLayout::kText || layout_.kind == ArrowLayout::kList) AppendOffset();
  }

  /// The bytes must hold that many items and no more.
  void UnpackAll(std::span<const uint8_t> bytes, uint64_t items) {
    PackedReader in(bytes);
    Unpack(in, items);
    RequireSameType(in.IsAtEnd());
  }

 private:
  void Unpack(PackedReader& in, uint64_t items) {
    CheckColumnSize(items);
    CheckColumnSize(array_.length + items);
    while (items > 0) {
      const uint64_t header = in.TakeCount();
      const uint64_t count = header / 2;
      RequireSameType(count <= items);
      header % 2 == 0 ? UnpackRun(in, count) : AppendNulls(count);
      items -= count;
    }
  }

  void UnpackRun(PackedReader& in, uint64_t count) {
    switch (layout_.kind) {
      case ArrowLayout::kNull:
        return RequireSameType(false);
      case ArrowLayout::kBool:
        for (uint64_t at = 0; at < count; ++at) AppendBits(array_.values, array_.length + at, 1, *in.Take(1) != 0);
        break;
      case ArrowLayout::kFixedWidth:
        array_.values.Append(in.Take(count * layout_.width), count * layout_.width);
        break;
      case ArrowLayout::kText:
      case ArrowLayout::kList:
        for (uint64_t at = 0; at < count; ++at) {
          const uint64_t size = in.TakeCount();
          layout_.kind == ArrowLayout::kList ? children_[0].Unpack(in, size)
                                             : array_.values.Append(in.Take(size), size);
          AppendOffset();
        }
        break;
      case ArrowLayout::kView:
        for (uint64_t at = 0; at < count; ++at) UnpackView(in);
        break;
      case ArrowLayout::kFixedSizeList:
        children_[0].Unpack(in, count * layout_.width);
        break;
      case ArrowLayout::kStruct:
        for (Unpacker& field : children_) field.Unpack(in, count);
        break;
    }
    if (array_.null_count > 0) AppendBits(array_.validity, array_.length, count, true);
    array_.length += count;
  }

  void AppendNulls(uint64_t count) {
    if (count == 0) return;
    const uint32_t length = CheckColumnSize(array_.length + count);
    switch (layout_.kind) {
      case ArrowLayout::kNull:
        array_.null_count = array_.length = length;
        return;
      case ArrowLayout::kBool:
        AppendBits(array_.values, array_.length, count, false);
        break;
      case ArrowLayout::kFixedWidth:
      case ArrowLayout::kView:
        array_.values.AppendZeros(count * layout_.width);
        break;
      case ArrowLayout::kText:
      case ArrowLayout::kList:
        for (uint64_t at = 0; at < count; ++at) AppendOffset();
        break;
      case ArrowLayout::kFixedSizeList:
        children_[0].AppendNulls(count * layout_.width);
        break;
      case ArrowLayout::kStruct:
        for (Unpacker& field : children_) field.AppendNulls(count);
        break;
    }
    if (array_.null_count == 0) AppendBits(array_.validity, 0, array_.length, true);
    AppendBits(array_.validity, array_.length, count, false);
    array_.null_count += count;
    array_.length = length;
  }

  /// The end of what the offsets point into.
  void AppendOffset() {
    const uint64_t end = layout_.kind == ArrowLayout::kList ? array_.children[0].length : array_.values.size();
    layout_.width == sizeof(end) ? array_.offsets.AppendValue(end) : array_.offsets.AppendValue<uint32_t>(end);
  }

  void UnpackView(PackedReader& in) {
    const uint64_t size = in.TakeCount();
    const uint8_t* text = in.Take(size);
    std::array<uint32_t, 4> view = {static_cast<uint32_t>(size)};
    if (size <= ArrowLayout::kInlineViewBytes) {
      std::memcpy(&view[1], text, size);
    } else {
      view = {view[0], LoadUnaligned<uint32_t>(text), 0, static_cast<uint32_t>(array_.view_texts.size())};
      array_.view_texts.Append(text, size);
    }
    array_.values.AppendValue(view);
  }

  const ArrowLayout layout_;
  UnpackedArray& array_;
  std::vector<Unpacker> children_;
};

}  // namespace

ArrowLayout ArrowLayout::Of(const ArrowArray& array) {
  const std::string_view format = array.format;
  const auto is_one_of = [&](std::string_view letters) {
    return format.size() == 1 && letters.find(format[0]) != std::string_view::npos;
  };
  const auto number_at = [&](size_t at) { return CheckColumnSize(std::strtoull(&array.format[at], nullptr, 10)); };
  if (format == "+s") return {kStruct};
  RequireSameType(array.children.size() == (format.starts_with('+') ? 1 : 0));
  if (format == "n") return {kNull};
  if (format == "b") return {kBool};
  if (is_one_of("cC")) return {kFixedWidth, 1};
  if (is_one_of("sSe")) return {kFixedWidth, 2};
  if (is_one_of("iIf")) return {kFixedWidth, 4};
  if (is_one_of("lLg")) return {kFixedWidth, 8};
  if (format.starts_with("w:")) return {kFixedWidth, number_at(2)};
  if (is_one_of("uz")) return {kText, 4};
  if (is_one_of("UZ")) return {kText, 8};
  if (format == "vu" || format == "vz") return {kView, kViewBytes};
  if (format == "+l") return {kList, 4};
  if (format == "+L") return {kList, 8};
  RequireSameType(format.starts_with("+w:"));
  return {kFixedSizeList, number_at(3)};
}

Leaves PackRows(const ArrowArray& array, uint32_t begin, uint32_t end, Arena& arena) {
  const uint32_t rows = end - begin;
  auto* offsets = arena.Allocate<uint32_t>(rows + 1);
  GrowingBuffer packed;
  uint32_t row = 0;
  try {
    for (const Packer packer(array); row < rows; ++row) {
      offsets[row] = packed.size();
      packer.Pack(begin + row, begin + row + 1, packed);
    }
  } catch (Error& error) {
    error.row = row;
    throw;
  }
  const uint32_t size_bytes = offsets[rows] = packed.size();
  auto* data = arena.Allocate<uint8_t>(size_bytes);
  std::copy_n(packed.data(), size_bytes, data);
  return {.type = LeafType::kText,
          .count = rows,
          .entry_count = rows,
          .data = data,
          .begins = offsets,
          .ends = offsets + 1,
          .end_byte = size_bytes};
}

UnpackedArray UnpackRows(const ArrowArray& type, std::span<const uint8_t> bytes, uint32_t rows) {
  UnpackedArray array;
  Unpacker(type, array).UnpackAll(bytes, rows);
  return array;
}

UnpackedArray CopyAs(const ArrowArray& type, const ArrowArray& array) {
  // Few enough that their packed form stays in cache.
  constexpr uint64_t kRowsAtOnce = 1024;
  UnpackedArray copy;
  Unpacker unpacker(type, copy);
  const Packer packer(array);
  GrowingBuffer packed;
  for (uint64_t begin = 0; begin < array.length; begin += kRowsAtOnce) {
    const uint64_t rows = std::min(kRowsAtOnce, array.length - begin);
    packed.Clear();
    packer.Pack(begin, begin + rows, packed);
    unpacker.UnpackAll(packed.bytes(), rows);
  }
  return copy;
}

}  // namespace serrate
