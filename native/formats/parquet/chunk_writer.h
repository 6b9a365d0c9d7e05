#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "formats/parquet/write_dictionary.h"
#include "formats/parquet/write_levels.h"
#include "formats/parquet/write_statistics.h"
#include "formats/parquet/write_values.h"

namespace serrate::parquet::writing {

/// What the footer says of one column chunk. Sizes include the pages' headers.
struct ChunkSummary {
  uint64_t slots = 0;
  uint64_t nulls = 0;
  uint64_t stored_bytes = 0;
  uint64_t uncompressed_bytes = 0;
  /// As stored. 0 where its pages are plain.
  uint64_t dictionary_bytes = 0;
  std::optional<Bounds> bounds;
};

/// Encodes column chunks, one at a time, and keeps its memory for the next. A chunk has a dictionary where that makes
/// it smaller. Its pages are of version 1, start with a row, and have Snappy's compression and a checksum.
class ChunkWriter {
 public:
  /// Replaces `pages`.
  ChunkSummary Write(const LeafColumn& leaf, const RowGroup& group, std::string& pages);

 private:
  /// A place in the chunk.
  struct Position {
    size_t slot = 0;
    size_t value = 0;
  };

  void WriteValues(std::span<const uint8_t> bools);
  template <class T>
  void WriteValues(std::span<const T> values);
  template <class T>
  void WritePlain(std::span<const T> values);
  template <class T>
  size_t PlainBytes(std::span<const T> values) const;
  template <class T>
  uint8_t* PutPlain(std::span<const T> values, uint8_t* to) const;

  /// Where a page ends that should stop before the value `value_limit`.
  Position PageEnd(Position begin, size_t value_limit) const;
  /// Writes a data page's levels, and gives the place for its values, with room for that many bytes.
  uint8_t* StartPage(Position begin, Position end, size_t value_bytes);
  void FinishPage(PageType type, Encoding encoding, size_t count, const uint8_t* end);

  const LeafColumn* leaf_ = nullptr;
  std::string* pages_ = nullptr;
  ChunkSummary summary_;

  Levels levels_;
  ValueScratch value_scratch_;
  std::tuple<DictionaryBuilder<uint32_t>, DictionaryBuilder<uint64_t>, DictionaryBuilder<std::string_view>> builders_;
  std::vector<uint8_t> page_;
  std::vector<uint8_t> compressed_;
};

}  // namespace serrate::parquet::writing
