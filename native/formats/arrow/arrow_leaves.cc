#include "formats/arrow/arrow_leaves.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "core/executor.h"
#include "formats/arrow/exact_text.h"

namespace serrate {
namespace {

/// Vector code may read this far past a span, where the buffer has the bytes.
constexpr uint64_t kOverreadBytes = 64;

Leaves TextLeaves(const uint8_t* data, const uint32_t* offsets, uint32_t count, uint64_t size_bytes) {
  return {
      .type = LeafType::kText,
      .count = count,
      .entry_count = count,
      .data = data,
      .begins = offsets,
      .ends = offsets + 1,
      .first_byte = offsets[0],
      .end_byte = static_cast<uint32_t>(std::min({size_bytes, offsets[count] + kOverreadBytes, uint64_t{kMaxItems}}))};
}

/// Copies texts end to end.
template <class TextAt>
Leaves PackTexts(uint32_t count, const TextAt& text_at, Arena& arena) {
  auto* offsets = arena.Allocate<uint32_t>(count + 1);
  uint64_t size_bytes = 0;
  for (uint32_t i = 0; i < count; ++i) {
    offsets[i] = static_cast<uint32_t>(size_bytes);
    size_bytes += text_at(i).size;
  }
  offsets[count] = CheckItemCount(size_bytes);
  auto* data = arena.Allocate<uint8_t>(size_bytes + kOverreadBytes);
  for (uint32_t i = 0; i < count; ++i) {
    const Bytes text = text_at(i);
    if (text.size > 0) std::memcpy(data + offsets[i], text.data, text.size);
  }
  return TextLeaves(data, offsets, count, size_bytes + kOverreadBytes);
}

template <class Offset>
Leaves ImportText(const ArrowRange& range, Arena& arena) {
  const std::span<const uint8_t> bytes = BufferOf(range.array, 1);
  const Offset* offsets = OffsetsOf<Offset>(range, bytes.size());
  if (offsets[0] == offsets[range.count]) {
    return PackTexts(
        range.count, [](uint32_t) { return Bytes{}; }, arena);
  }
  if constexpr (sizeof(Offset) == sizeof(uint32_t)) {
    return TextLeaves(bytes.data(), reinterpret_cast<const uint32_t*>(offsets), range.count, bytes.size());
  } else {
    CheckItemCount(offsets[range.count] - offsets[0]);
    auto* rebased = arena.Allocate<uint32_t>(range.count + 1);
    for (uint32_t i = 0; i <= range.count; ++i) rebased[i] = static_cast<uint32_t>(offsets[i] - offsets[0]);
    return TextLeaves(bytes.data() + offsets[0], rebased, range.count, bytes.size() - offsets[0]);
  }
}

/// A view's bytes lie in any of several buffers, and a column borrows only one, so they are copied.
Leaves ImportViews(const ArrowRange& range, Validity validity, Arena& arena) {
  using View = std::array<uint8_t, 16>;
  constexpr uint32_t kInlineBytes = 12;
  const View* views = ItemsOf<View>(range, 0);
  const auto text_at = [&](uint32_t i) -> Bytes {
    if (!validity.Has(i)) return {};
    const uint8_t* view = views[i].data();
    const auto size = LoadUnaligned<uint32_t>(view);
    if (size <= kInlineBytes) return {view + 4, size};
    const std::span<const uint8_t> bytes = BufferOf(range.array, size_t{1} + LoadUnaligned<uint32_t>(view + 8));
    const uint64_t offset = LoadUnaligned<uint32_t>(view + 12);
    if (offset + size > bytes.size()) throw Malformed("a view runs past its buffer");
    return {bytes.data() + offset, size};
  };
  return PackTexts(range.count, text_at, arena);
}

Leaves ImportBools(const ArrowRange& range, Arena& arena) {
  const Validity bits = BitsOf(range, BufferOf(range.array, 0));
  auto* values = arena.Allocate<uint8_t>(range.count);
  for (uint32_t i = 0; i < range.count; ++i) values[i] = bits.Has(i) ? 1 : 0;
  return NumberLeaves(LeafType::kUint8, values, range.count);
}

Leaves ImportNumbers(const ArrowRange& range) {
  constexpr std::string_view kFormats = "cCsSiIlLefg";  // In the order of LeafType, from kInt8.
  const size_t found = range.array.format.size() == 1 ? kFormats.find(range.array.format[0]) : std::string_view::npos;
  if (found == std::string_view::npos) throw Malformed("the format " + Quoted(range.array.format) + " is out of place");
  const auto type = static_cast<LeafType>(found + static_cast<size_t>(LeafType::kInt8));
  const void* values = SizeOf(type) == 1   ? ItemsOf<uint8_t>(range, 0)
                       : SizeOf(type) == 2 ? static_cast<const void*>(ItemsOf<uint16_t>(range, 0))
                       : SizeOf(type) == 4 ? static_cast<const void*>(ItemsOf<uint32_t>(range, 0))
                                           : ItemsOf<uint64_t>(range, 0);
  return NumberLeaves(type, values, range.count);
}

/// The bytes from the range's first item to the end of the buffer.
std::span<const uint8_t> FixedWidthItems(const ArrowRange& range, uint64_t width_bytes) {
  const std::span<const uint8_t> bytes = BufferOf(range.array, 0);
  if ((range.begin + range.count) * width_bytes > bytes.size()) throw Malformed("a buffer is too short");
  return bytes.subspan(range.begin * width_bytes);
}

Leaves ImportFixedBinary(const ArrowRange& range, Arena& arena) {
  const uint32_t width_bytes = CheckItemCount(std::strtoull(&range.array.format[2], nullptr, 10));
  // No buffer bounds the count of empty items, so they must take no memory.
  if (width_bytes == 0) return {.count = range.count, .entry_count = range.count};
  const std::span<const uint8_t> bytes = FixedWidthItems(range, width_bytes);
  CheckItemCount(uint64_t{range.count} * width_bytes);
  auto* offsets = arena.Allocate<uint32_t>(range.count + 1);
  for (uint32_t i = 0; i <= range.count; ++i) offsets[i] = i * width_bytes;
  return TextLeaves(bytes.data(), offsets, range.count, bytes.size());
}

Leaves ImportExactText(const ArrowRange& range, const ExactText type, Validity validity, Arena& arena) {
  const uint8_t* values = FixedWidthItems(range, type.width_bytes).data();
  auto* offsets = arena.Allocate<uint32_t>(range.count + 1);
  char* const text = arena.Allocate<char>(uint64_t{range.count} * type.MostBytes() + kOverreadBytes);
  char* end = text;
  for (uint32_t i = 0; i < range.count; ++i) {
    offsets[i] = static_cast<uint32_t>(end - text);
    if (validity.Has(i)) end = type.Write(values + size_t{i} * type.width_bytes, end);
  }
  offsets[range.count] = CheckItemCount(end - text);
  return TextLeaves(reinterpret_cast<const uint8_t*>(text), offsets, range.count, end - text + kOverreadBytes);
}

Leaves ImportPlain(const ArrowRange& range, Arena& arena) {
  const std::string& format = range.array.format;
  if (range.count == 0 || format == "n") return {.count = range.count, .entry_count = range.count};
  const Validity validity = ValidityOf(range);
  const std::optional<ExactText> exact = ExactText::Of(format);
  Leaves leaves = exact                              ? ImportExactText(range, *exact, validity, arena)
                  : format.starts_with("w:")         ? ImportFixedBinary(range, arena)
                  : format == "u" || format == "z"   ? ImportText<int32_t>(range, arena)
                  : format == "U" || format == "Z"   ? ImportText<int64_t>(range, arena)
                  : format == "vu" || format == "vz" ? ImportViews(range, validity, arena)
                  : format == "b"                    ? ImportBools(range, arena)
                                                     : ImportNumbers(range);
  leaves.validity = validity;
  return leaves;
}

/// A dictionary and its deltas as one run of entries.
Leaves JoinParts(const std::vector<Leaves>& parts, Arena& arena) {
  uint32_t count = 0;
  for (const Leaves& part : parts) {
    if (part.type != parts[0].type) throw Malformed("a dictionary's parts differ in type");
    count = CheckItemCount(uint64_t{count} + part.count);
  }
  // No buffer bounds the count of nulls, so they must take no memory.
  if (parts[0].type == LeafType::kNull) return {.count = count, .entry_count = count};
  std::vector<std::pair<const Leaves*, uint32_t>> entries;
  for (const Leaves& part : parts) {
    for (uint32_t entry = 0; entry < part.count; ++entry) entries.emplace_back(&part, entry);
  }
  if (parts[0].type == LeafType::kText) {
    return PackTexts(
        count, [&](uint32_t i) { return entries[i].first->TextAt(entries[i].second); }, arena);
  }
  const size_t size_bytes = SizeOf(parts[0].type);
  auto* values = arena.Allocate<uint8_t>(count * size_bytes);
  auto* bits = arena.Allocate<uint8_t>(count / 8 + 1);
  std::memset(bits, 0, count / 8 + 1);
  for (uint32_t i = 0; i < count; ++i) {
    const auto [part, entry] = entries[i];
    if (part->EntryOf(entry) == kNoIndex) continue;
    std::memcpy(values + i * size_bytes, part->data + entry * size_bytes, size_bytes);
    bits[i / 8] |= 1U << (i % 8);
  }
  Leaves joined = NumberLeaves(parts[0].type, values, count);
  joined.validity.bits = bits;
  return joined;
}

Leaves EntriesOf(ArrowDictionary& dictionary, const std::shared_ptr<Memory>& memory) {
  const std::lock_guard lock(dictionary.mutex);
  if (dictionary.arena) return dictionary.entries;
  auto arena = std::make_unique<Arena>(memory);
  std::vector<Leaves> parts;
  for (const ArrowArray& part : dictionary.parts) {
    if (part.length > 0) parts.push_back(ImportPlain({part, 0, part.length}, *arena));
  }
  dictionary.entries = parts.empty() ? Leaves{} : parts.size() == 1 ? parts[0] : JoinParts(parts, *arena);
  dictionary.arena = std::move(arena);
  return dictionary.entries;
}

/// Returns whether all are below `entries`. A negative one reads as a large one.
template <class Index>
bool CopyIndices(const Leaves& from, uint64_t entries, uint32_t* to) {
  bool are_inside = true;
  for (uint32_t i = 0; i < from.count; ++i) {
    const auto index = static_cast<uint64_t>(static_cast<int64_t>(from.As<Index>()[i]));
    const bool is_present = from.validity.Has(i);
    are_inside &= !is_present | (index < entries);
    to[i] = is_present ? static_cast<uint32_t>(index) : kNoIndex;
  }
  return are_inside;
}

}  // namespace

Validity Intersect(Validity a, Validity b, uint32_t count, Arena& arena) {
  if (a.bits == nullptr || b.bits == nullptr) return a.bits == nullptr ? b : a;
  auto* bits = arena.Allocate<uint8_t>(count / 8 + 1);
  std::memset(bits, 0, count / 8 + 1);
  for (uint32_t i = 0; i < count; ++i) bits[i / 8] |= static_cast<uint8_t>(a.Has(i) && b.Has(i)) << (i % 8);
  return {bits};
}

Leaves ImportLeaves(const ArrowRange& range, Arena& arena, Validity outer) {
  Leaves own = ImportPlain(range, arena);
  own.validity = Intersect(own.validity, outer, range.count, arena);
  if (!range.array.dictionary || range.count == 0) return own;
  if (own.type < LeafType::kInt8 || own.type > LeafType::kUint64) {
    throw Malformed("dictionary indices are not integers");
  }
  constexpr std::array kCopiers = {CopyIndices<int8_t>,   CopyIndices<uint8_t>, CopyIndices<int16_t>,
                                   CopyIndices<uint16_t>, CopyIndices<int32_t>, CopyIndices<uint32_t>,
                                   CopyIndices<int64_t>,  CopyIndices<uint64_t>};
  Leaves leaves = EntriesOf(*range.array.dictionary, arena.memory());
  auto* indices = arena.Allocate<uint32_t>(range.count);
  if (!kCopiers[static_cast<size_t>(own.type) - static_cast<size_t>(LeafType::kInt8)](own, leaves.entry_count,
                                                                                      indices)) {
    throw Malformed("an index lies outside its dictionary");
  }
  leaves.count = range.count;
  leaves.indices = indices;
  leaves.dictionary = range.array.dictionary.get();
  leaves.repays_dictionary = range.array.repays_dictionary;
  return leaves;
}

}  // namespace serrate
