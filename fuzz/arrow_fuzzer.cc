// Whatever import accepts can be read in full, and each row reads the same alone. What it refuses, it refuses at the
// first bad row. A kept column unpacks to the values that it had, and no bytes make unpacking leave its buffers.
// A time or a decimal is spelt as long division spells it.
#include <algorithm>
#include <optional>
#include <string>

#include "arrow_maker.h"
#include "formats/arrow/arrow_import.h"
#include "formats/arrow/packed_rows.h"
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

/// The type that an array is unpacked as. None where it is unsound, the parts of a dictionary differ, or its nulls
/// would be so wide that they only take a great deal of memory.
std::optional<ArrowArray> DecodedType(const ArrowArray& array, std::string& name) {
  constexpr uint32_t kMostWidth = 16;
  std::optional<ArrowArray> type;
  if (array.dictionary) {
    std::string first;
    for (const ArrowArray& part : array.dictionary->parts) {
      std::string own;
      type = DecodedType(part, own);
      if (first.empty()) first = own;
      if (!type || own != first) return std::nullopt;
    }
    name += first;
    return type;
  }
  try {
    if (ArrowLayout::Of(array).width > kMostWidth) return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
  type = ArrowArray{.format = array.format};
  name += array.format + '<';
  for (const ArrowArray& child : array.children) {
    const std::optional<ArrowArray> below = DecodedType(child, name);
    if (!below) return std::nullopt;
    type->children.push_back(*below);
  }
  name += '>';
  return type;
}

ArrowArray Borrow(ArrowArray type, const UnpackedArray& array) {
  type.length = array.length;
  type.validity = array.validity.bytes();
  for (const GrowingBuffer* buffer : {&array.offsets, &array.values, &array.view_texts}) {
    if (buffer != &array.offsets || buffer->size() > 0) type.buffers.push_back(buffer->bytes());
  }
  for (size_t at = 0; at < type.children.size(); ++at)
    type.children[at] = Borrow(type.children[at], array.children[at]);
  return type;
}

/// A feature's import takes the indices of such a dictionary for its entries, as TypeScript never gives it one.
bool HasDictionaryOfDictionaries(const ArrowArray& array) {
  return std::ranges::any_of(array.children, HasDictionaryOfDictionaries) ||
         (array.dictionary &&
          std::ranges::any_of(array.dictionary->parts, [](const ArrowArray& part) { return !!part.dictionary; }));
}

/// As a feature reads it, which shares no code with packing. None where a feature cannot, or the row is a null list,
/// whose items are not kept.
std::optional<std::string> FeatureText(const ArrowArray& array, uint32_t row) {
  if (HasDictionaryOfDictionaries(array)) return std::nullopt;
  Arena arena(MakeHostMemory());
  try {
    const std::string text = ItemText(ImportRows({.columns = {array}}, row, row + 1, arena).columns[0], 0, 0);
    return text.find("null[") == std::string::npos ? std::optional(text) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void CheckUnpacking(const ArrowBatch& batch, const Leaves& packed, std::span<const uint8_t> other_bytes) {
  const ArrowArray& array = batch.columns[0];
  std::string name;
  const std::optional<ArrowArray> type = DecodedType(array, name);
  if (!type) return;
  const UnpackedArray unpacked = UnpackRows(*type, {packed.data, packed.end_byte}, packed.count);
  Require(unpacked.length == packed.count, "there is an item for each row");
  const ArrowArray copy = Borrow(*type, unpacked);
  const UnpackedArray second = CopyAs(*type, copy);
  Require(
      second.null_count == unpacked.null_count && std::ranges::equal(second.values.bytes(), unpacked.values.bytes()),
      "an unpacked array is sound, and its copy is the same");
  for (uint32_t row = 0; row < packed.count; ++row) {
    const auto [before, after] = std::pair(FeatureText(array, batch.begin + row), FeatureText(copy, row));
    Require(!before || !after || before == after, "a kept row has the values that a feature reads");
  }
  try {
    CopyAs(*type, Borrow(*type, UnpackRows(*type, other_bytes, 1)));
  } catch (const Error& error) {
    Require(error.message.find("does not match") != std::string::npos, "other bytes are refused, or are a sound row");
  }
}

std::string SpeltByLongDivision(std::vector<uint8_t> bytes, const ExactText& type) {
  const bool is_negative = bytes.back() >= 0x80;
  bytes.resize(bytes.size() + sizeof(type.factor), is_negative ? 0xFF : 0);
  int64_t carry = 0;
  for (uint8_t& byte : bytes) {
    carry += int64_t{byte} * (is_negative ? -type.factor : type.factor);
    byte = static_cast<uint8_t>(carry);
    carry >>= 8;
  }
  std::string text(std::max(-type.scale, 0), '0');
  for (int32_t place = 0; place < 2 * ExactText::kMostScale; ++place) {
    if (place == std::max(type.scale, 0)) text.insert(text.size() - (type.scale < 0 ? 0 : text.size()), 1, '.');
    uint32_t remainder = 0;
    for (size_t at = bytes.size(); at-- > 0; remainder %= 10) {
      remainder = remainder << 8 | bytes[at];
      bytes[at] = static_cast<uint8_t>(remainder / 10);
    }
    text.insert(0, 1, static_cast<char>('0' + remainder));
  }
  text.erase(0, std::min(text.find_first_not_of('0'), text.find('.') - 1));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return (is_negative ? "-" : "") + text;
}

void CheckSpelling(const ArrowArray& array, uint32_t row, const Leaves& alone) {
  const std::optional<ExactText> type = ExactText::Of(array.format);
  if (!type || type->is_uuid || alone.EntryOf(0) == kNoIndex) return;
  const std::span<const uint8_t> value = array.buffers[0].subspan(size_t{row} * type->width_bytes, type->width_bytes);
  Require(LeafText(alone, 0) == SpeltByLongDivision({value.begin(), value.end()}, *type), "a number is spelt exactly");
}

void CheckAccepted(const ArrowBatch& batch, uint32_t end, std::span<const uint8_t> other_bytes) {
  Arena arena(MakeHostMemory());
  Arena row_arena(arena.memory());
  const Column column = ImportRows(batch, batch.begin, end, arena).columns[0];
  RequireSound(column);
  for (uint32_t row = batch.begin; row < end; ++row) {
    const Column alone = ImportRows(batch, row, row + 1, row_arena).columns[0];
    RequireSound(alone);
    if (!batch.IsKept(0)) CheckSpelling(batch.columns[0], row, alone.leaves);
    Require(ItemText(alone, 0, 0) == ItemText(column, 0, row - batch.begin), "a row reads the same alone");
  }
  if (batch.IsKept(0)) CheckUnpacking(batch, column.leaves, other_bytes);
}

void Check(const ArrowBatch& batch, std::span<const uint8_t> other_bytes) {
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
  if (end > batch.begin) CheckAccepted(batch, end, other_bytes);
}

}  // namespace
}  // namespace serrate

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace serrate;
  FuzzedDataProvider input(data, size);
  const bool is_kept = input.ConsumeBool();
  ArrowMaker maker(input, is_kept);
  ArrowBatch batch{.rows = input.ConsumeIntegralInRange<uint32_t>(1, kMostRows)};
  batch.begin = input.ConsumeIntegralInRange<uint32_t>(0, batch.rows - 1);
  batch.columns.push_back(maker.Array(batch.rows));
  batch.kept_columns = is_kept ? 1 : 0;
  // Counts of one byte, as a long run of nulls would be sound, and only take a great deal of memory.
  std::vector<uint8_t> other_bytes = input.ConsumeRemainingBytes<uint8_t>();
  for (uint8_t& byte : other_bytes) byte &= 0x7F;
  Check(batch, other_bytes);
  return 0;
}
