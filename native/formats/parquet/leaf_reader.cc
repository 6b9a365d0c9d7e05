#include "formats/parquet/leaf_reader.h"

#include <algorithm>
#include <bit>
#include <string>

namespace serrate::parquet {
namespace {

/// How many levels of a list are decoded at a time.
constexpr uint32_t kAheadLevels = 4096;
/// Each thread looks a dictionary's entries up for itself, and a column may turn to plain pages at any time.
constexpr uint64_t kUsesToRepayEntry = 4;

/// Throws for a level above `most`, and returns how many equal it.
uint32_t CheckLevels(std::span<const uint8_t> levels, uint8_t most) {
  constexpr size_t kRun = 128;
  uint8_t largest = 0;
  uint32_t count = 0;
  for (size_t begin = 0; begin < levels.size(); begin += kRun) {
    // A count of one byte lets the loop take whole vectors.
    uint8_t in_run = 0;
    for (const uint8_t level : levels.subspan(begin, std::min(kRun, levels.size() - begin))) {
      largest = std::max(largest, level);
      in_run += level == most ? 1 : 0;
    }
    count += in_run;
  }
  RequireValid(largest <= most, "a level is deeper than its column");
  return count;
}

/// BIT_PACKED puts each level's highest bit first. This gives a byte for each.
std::span<const uint8_t> RepackLevels(std::span<const uint8_t> packed, uint32_t bits, uint32_t count,
                                      GrowingBuffer& to) {
  to.Clear();
  uint8_t* levels = to.Extend(count);
  for (size_t at = 0; at < count; ++at) {
    const uint32_t window = __builtin_bswap16(LoadUnaligned<uint16_t>(packed.data() + at * bits / 8));
    levels[at] = static_cast<uint8_t>(window >> (16 - bits - at * bits % 8) & ((1U << bits) - 1));
  }
  return to.bytes();
}

}  // namespace

void LeafRows::Clear() {
  rows = level_count = 0;
  repetitions.Clear();
  definitions.Clear();
  values.Clear();
}

LeafReader::LeafReader(RandomAccessFile& file, const SchemaNode& leaf, const ColumnChunk& chunk, uint64_t rows,
                       uint64_t piece_bytes, uint32_t most_bytes)
    : leaf_(leaf),
      chunk_(chunk),
      rows_(rows),
      most_bytes_(most_bytes),
      pages_(file, chunk, piece_bytes, most_bytes),
      values_(leaf, most_bytes),
      later_left_(chunk.values) {}

Error LeafReader::RowCountError() const {
  return Damaged("a row group does not hold the " + std::to_string(rows_) + " rows that its footer counts");
}

double LeafReader::RowBytes() const {
  const uint32_t entry_bytes = values_.dictionary() ? values_.dictionary()->longest_bytes : 0;
  const double value_bytes = std::max<uint32_t>({leaf_.width, entry_bytes, sizeof(uint64_t)});
  return (static_cast<double>(chunk_.plain_bytes) + value_bytes * static_cast<double>(chunk_.values)) /
         static_cast<double>(rows_);
}

bool LeafReader::NextPage() {
  while (page_left_ == 0) {
    if (later_left_ == 0 || pages_.HasEnded()) throw RowCountError();
    const std::optional<Page> page = pages_.Next();
    if (!page) return false;
    if (page->type == PageType::kDictionary) values_.SetDictionary(page->encoding, page->bytes, page->values);
    if ((page->type == PageType::kData || page->type == PageType::kDataV2) && page->values > 0) StartPage(*page);
  }
  return true;
}

void LeafReader::StartPage(const Page& page) {
  if (page.values > later_left_) throw RowCountError();
  ByteCursor cursor(page.bytes);
  repetitions_ = TakeLevels(cursor, page, /*is_repetition=*/true);
  definitions_ = TakeLevels(cursor, page, /*is_repetition=*/false);
  values_.StartPage(page.encoding, cursor.rest());
  later_left_ -= page.values;
  page_left_ = page.values;
}

HybridDecoder LeafReader::TakeLevels(ByteCursor& cursor, const Page& page, bool is_repetition) {
  const uint32_t bits = std::bit_width(is_repetition ? leaf_.levels.repetition : leaf_.levels.defined);
  if (page.type == PageType::kDataV2) {
    return {cursor.Take(is_repetition ? page.repetition_bytes : page.definition_bytes), bits};
  }
  if (bits == 0) return {};
  const Encoding encoding = is_repetition ? page.repetition_encoding : page.definition_encoding;
  if (encoding == Encoding::kRle) return {cursor.Take(cursor.TakeValue<uint32_t>()), bits};
  RequireValid(encoding == Encoding::kBitPacked, "a page's levels have an unknown encoding");
  const std::span<const uint8_t> packed = cursor.Take((uint64_t{page.values} * bits + 7) / 8);
  GrowingBuffer& repacked = is_repetition ? repacked_repetitions_ : repacked_definitions_;
  return HybridDecoder::OfPacked(RepackLevels(packed, bits, page.values, repacked), 8);
}

/// Returns how many it took, which is none once the next would start a row too many.
uint32_t LeafReader::TakeRepetitions(uint32_t rows, LeafRows& to) {
  if (ahead_used_ == ahead_.size()) {
    ahead_.resize(std::min(page_left_, kAheadLevels));
    ahead_used_ = 0;
    repetitions_.Decode(ahead_.data(), ahead_.size());
    CheckLevels(ahead_, leaf_.levels.repetition);
  }
  const std::span<const uint8_t> levels = std::span(ahead_).subspan(ahead_used_);
  RequireValid(to.rows > 0 || levels[0] == 0, "a column starts in the middle of a row");
  uint32_t count = 0;
  uint32_t started = to.rows;
  for (; count < levels.size() && (started < rows || levels[count] != 0); ++count) {
    started += levels[count] == 0 ? 1 : 0;
  }
  to.rows = started;
  to.repetitions.Append(levels.data(), count);
  ahead_used_ += count;
  return count;
}

void LeafReader::TakeValues(uint32_t count, LeafRows& to) {
  // Nulls will take a slot each.
  RequireRoom((uint64_t{to.level_count} + count) * std::max<uint32_t>(leaf_.width, sizeof(uint32_t)), most_bytes_);
  uint32_t present = count;
  if (leaf_.levels.defined > 0) {
    uint8_t* const levels = to.definitions.Extend(count);
    definitions_.Decode(levels, count);
    present = CheckLevels({levels, count}, leaf_.levels.defined);
  }
  values_.Decode(present, to.values);
  to.level_count += count;
  page_left_ -= count;
}

bool LeafReader::Read(uint32_t rows, LeafRows& to) {
  const bool is_flat = leaf_.levels.repetition == 0;
  // A list ends only where the next row starts, which may be on a later page.
  while (to.rows < rows || (!is_flat && page_left_ + later_left_ > 0)) {
    if (!NextPage()) return false;
    const uint32_t count = is_flat ? std::min(rows - to.rows, page_left_) : TakeRepetitions(rows, to);
    if (count == 0) break;
    TakeValues(count, to);
    if (is_flat) to.rows += count;
  }
  rows_read_ += rows;
  if (rows_read_ == rows_ && page_left_ + later_left_ > 0) throw RowCountError();
  const Dictionary* dictionary = to.values.dictionary.get();
  const uint64_t uses = chunk_.values - later_left_ - page_left_;
  to.repays_dictionary = dictionary != nullptr && uses >= kUsesToRepayEntry * dictionary->values.count;
  return true;
}

}  // namespace serrate::parquet
