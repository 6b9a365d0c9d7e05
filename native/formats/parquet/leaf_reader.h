#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/parquet/page_reader.h"
#include "formats/parquet/value_decoder.h"

namespace serrate::parquet {

/// Whole rows of one leaf, as they are stored: a byte for each level that the leaf has, and the values that are not
/// null.
struct LeafRows {
  /// How many have been started.
  uint32_t rows = 0;
  uint32_t level_count = 0;
  GrowingBuffer repetitions;
  GrowingBuffer definitions;
  Values values;
  /// Whether its dictionary has been used so much that work done once an entry is worth keeping.
  bool repays_dictionary = false;

  void Clear();
};

/// Reads the rows of one column chunk in order. One thread at a time.
class LeafReader {
 public:
  LeafReader(RandomAccessFile& file, const SchemaNode& leaf, const ColumnChunk& chunk, uint64_t rows,
             uint64_t piece_bytes, uint32_t most_bytes);

  /// Reads up to the first data page. This and Read return false where bytes have not arrived yet, and may then be
  /// called again.
  bool Open() { return page_left_ > 0 || NextPage(); }
  /// Goes on until `to` has that many rows.
  bool Read(uint32_t rows, LeafRows& to);
  /// An estimate of a row's size once it is decoded, and its dictionary's entries are copied in. Open it first.
  double RowBytes() const;

 private:
  bool NextPage();
  void StartPage(const Page& page);
  HybridDecoder TakeLevels(ByteCursor& cursor, const Page& page, bool is_repetition);
  uint32_t TakeRepetitions(uint32_t rows, LeafRows& to);
  void TakeValues(uint32_t count, LeafRows& to);
  Error RowCountError() const;

  const SchemaNode& leaf_;
  const ColumnChunk chunk_;
  const uint64_t rows_;
  const uint32_t most_bytes_;
  PageReader pages_;
  ValueDecoder values_;
  HybridDecoder repetitions_;
  HybridDecoder definitions_;
  /// Levels in the older bit-packed form, turned into the newer.
  GrowingBuffer repacked_repetitions_;
  GrowingBuffer repacked_definitions_;
  /// Repetition levels that were decoded to find where a row ends.
  std::vector<uint8_t> ahead_;
  size_t ahead_used_ = 0;
  /// Levels that have not been taken, of the current page and of the later ones.
  uint32_t page_left_ = 0;
  uint64_t later_left_;
  uint64_t rows_read_ = 0;
};

}  // namespace serrate::parquet
