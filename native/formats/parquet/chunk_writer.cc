#include "formats/parquet/chunk_writer.h"

#include <zlib.h>

#include <bit>
#include <type_traits>

#include "formats/parquet/snappy_writer.h"
#include "formats/parquet/thrift_writer.h"
#include "formats/parquet/write_runs.h"

namespace serrate::parquet::writing {
namespace {

/// A page ends with the row that reaches either.
constexpr size_t kPageSlots = 1 << 15;
constexpr size_t kPageBytes = 1 << 20;
/// A reader holds the dictionary of every column that it reads.
constexpr size_t kMostDictionaryBytes = 2 << 20;

template <class T>
constexpr bool kIsByteArray = std::is_same_v<T, std::string_view>;

int BitsFor(size_t largest) { return std::max<int>(1, std::bit_width(largest)); }

/// With their size in front. Where `levels` is null, every level is `most`.
uint8_t* PutLevels(const uint8_t* levels, size_t begin, size_t end, uint8_t most, uint8_t* to) {
  uint8_t* const runs = to + sizeof(uint32_t);
  uint8_t* const runs_end = levels == nullptr ? PutRepeated(most, end - begin, BitsFor(most), runs)
                                              : PutRuns<uint8_t>({levels + begin, levels + end}, BitsFor(most), runs);
  PutValue<uint32_t>(runs_end - runs, to);
  return runs_end;
}

void CheckPageSize(size_t size_bytes, const LeafColumn& leaf) {
  if (size_bytes <= INT32_MAX) return;
  Error error(ErrorCode::kLimit, "a cell has over 2^31 bytes, which no Parquet page holds. Split it, or write arrow.");
  error.input = leaf.path[0].place;
  throw Error(error);
}

}  // namespace

ChunkSummary ChunkWriter::Write(const LeafColumn& leaf, const RowGroup& group, std::string& pages) {
  leaf_ = &leaf;
  pages_ = &pages;
  pages.clear();
  levels_.Shred(leaf, group);
  summary_ = {.slots = levels_.slots(), .nulls = levels_.slots() - levels_.values()};
  std::visit([&](auto values) { WriteValues(values); }, PhysicalValues(leaf, levels_, value_scratch_));
  summary_.stored_bytes = pages.size();
  return summary_;
}

void ChunkWriter::WriteValues(std::span<const uint8_t> bools) {
  if (!bools.empty()) summary_.bounds = NumberBounds(MinMaxOf(bools, RowField::kBool), RowField::kBool);
  WritePlain(bools);
}

template <class T>
void ChunkWriter::WriteValues(std::span<const T> values) {
  if (values.empty()) return WritePlain(values);
  const RowField::Kind kind = leaf_->field().kind;
  auto& dictionary = std::get<DictionaryBuilder<T>>(builders_);
  bool is_encoded = true;
  if constexpr (kIsByteArray<T>) {
    is_encoded = dictionary.EncodeByHash(values);
    summary_.bounds = ByteArrayBounds(is_encoded ? dictionary.entries() : values, kind);
  } else if (kind == RowField::kFloat) {
    is_encoded = dictionary.EncodeByHash(values);
    summary_.bounds = NumberBounds(MinMaxOf(is_encoded ? dictionary.entries() : values, kind), kind);
  } else {
    const auto min_max = MinMaxOf(values, kind);
    summary_.bounds = NumberBounds(min_max, kind);
    if (const T span = min_max.second - min_max.first; dictionary.IsNarrow(span, values.size())) {
      dictionary.EncodeRange(values, min_max.first, span);
    } else {
      is_encoded = dictionary.EncodeByHash(values);
    }
  }
  if (!is_encoded) return WritePlain(values);
  const std::span<const T> entries = dictionary.entries();
  const size_t entry_bytes = PlainBytes(entries);
  const int bits = BitsFor(entries.size() - 1);
  const bool is_smaller = entry_bytes + values.size() * bits / 8 < PlainBytes(values);
  if (!is_smaller || entry_bytes > kMostDictionaryBytes) return WritePlain(values);

  FinishPage(PageType::kDictionary, Encoding::kPlain, entries.size(),
             PutPlain(entries, RoomIn(page_, entry_bytes + 1)));
  summary_.dictionary_bytes = pages_->size();
  for (Position begin, end; begin.slot < levels_.slots(); begin = end) {
    end = PageEnd(begin, SIZE_MAX);
    const std::span indices(dictionary.indices() + begin.value, end.value - begin.value);
    uint8_t* const to = PutValue<uint8_t>(bits, StartPage(begin, end, 1 + MostRunBytes(indices.size(), bits)));
    FinishPage(PageType::kData, Encoding::kRleDictionary, end.slot - begin.slot, PutRuns(indices, bits, to));
  }
}

template <class T>
void ChunkWriter::WritePlain(std::span<const T> values) {
  for (Position begin, end; begin.slot < levels_.slots(); begin = end) {
    size_t value_limit = SIZE_MAX;
    if constexpr (kIsByteArray<T>) {
      size_t size_bytes = 0;
      size_t at = begin.value;
      while (at < std::min(values.size(), begin.value + kPageSlots) && size_bytes < kPageBytes)
        size_bytes += values[at++].size();
      if (size_bytes >= kPageBytes) value_limit = at;
    }
    end = PageEnd(begin, value_limit);
    const std::span<const T> own = values.subspan(begin.value, end.value - begin.value);
    FinishPage(PageType::kData, Encoding::kPlain, end.slot - begin.slot,
               PutPlain(own, StartPage(begin, end, PlainBytes(own))));
  }
}

template <class T>
size_t ChunkWriter::PlainBytes(std::span<const T> values) const {
  if constexpr (kIsByteArray<T>) {
    size_t size_bytes = leaf_->type == PhysicalType::kByteArray ? values.size() * sizeof(uint32_t) : 0;
    for (const std::string_view value : values) size_bytes += value.size();
    return size_bytes;
  } else {
    return std::is_same_v<T, uint8_t> ? MostRunBytes(values.size(), 1) : values.size_bytes();
  }
}

template <class T>
uint8_t* ChunkWriter::PutPlain(std::span<const T> values, uint8_t* to) const {
  if constexpr (kIsByteArray<T>) {
    const bool has_sizes = leaf_->type == PhysicalType::kByteArray;
    for (const std::string_view value : values) {
      to = PutBytes(value.data(), value.size(), has_sizes ? PutValue<uint32_t>(value.size(), to) : to);
    }
    return to;
  } else if constexpr (std::is_same_v<T, uint8_t>) {
    return PutPacked(values, 1, to);
  } else {
    return PutBytes(values.data(), values.size_bytes(), to);
  }
}

ChunkWriter::Position ChunkWriter::PageEnd(Position begin, size_t value_limit) const {
  const size_t slot_limit = std::min(levels_.slots(), begin.slot + kPageSlots);
  const uint8_t* const definitions = levels_.definitions();
  if (definitions == nullptr) return {std::min(slot_limit, value_limit), std::min(slot_limit, value_limit)};
  const uint8_t present = leaf_->most_definition;
  Position end = begin;
  const auto take_slot = [&] { end.value += definitions[end.slot++] == present ? 1 : 0; };
  if (value_limit == SIZE_MAX) {
    end = {slot_limit, begin.value + std::count(definitions + begin.slot, definitions + slot_limit, present)};
  }
  while (end.slot < slot_limit && end.value < value_limit) take_slot();
  while (end.slot < levels_.slots() && levels_.repetitions()[end.slot] != 0) take_slot();
  return end;
}

uint8_t* ChunkWriter::StartPage(Position begin, Position end, size_t value_bytes) {
  constexpr int kMostLevelBits = 8;
  CheckPageSize(std::max(end.slot - begin.slot, value_bytes), *leaf_);
  uint8_t* to = RoomIn(page_, 2 * MostRunBytes(end.slot - begin.slot, kMostLevelBits) + value_bytes);
  if (leaf_->most_repetition > 0)
    to = PutLevels(levels_.repetitions(), begin.slot, end.slot, leaf_->most_repetition, to);
  return PutLevels(levels_.definitions(), begin.slot, end.slot, leaf_->most_definition, to);
}

void ChunkWriter::FinishPage(PageType type, Encoding encoding, size_t count, const uint8_t* end) {
  const size_t size_bytes = end - page_.data();
  uint8_t* const compressed = RoomIn(compressed_, MostSnappyBytes(size_bytes));
  const size_t stored_bytes = PutSnappy({page_.data(), size_bytes}, compressed) - compressed;
  CheckPageSize(std::max(size_bytes, stored_bytes), *leaf_);
  const size_t header_at = pages_->size();
  ThriftWriter thrift(*pages_);
  thrift.StructItem([&] {
    thrift.Int32(1, type);
    thrift.Int32(2, size_bytes);
    thrift.Int32(3, stored_bytes);
    thrift.Int32(4, crc32(0, compressed, stored_bytes));
    thrift.Struct(type == PageType::kData ? 5 : 7, [&] {
      thrift.Int32(1, count);
      thrift.Int32(2, encoding);
      if (type != PageType::kData) return;
      thrift.Int32(3, Encoding::kRle);
      thrift.Int32(4, Encoding::kRle);
    });
  });
  summary_.uncompressed_bytes += pages_->size() - header_at + size_bytes;
  pages_->append(reinterpret_cast<const char*>(compressed), stored_bytes);
}

}  // namespace serrate::parquet::writing
