#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "formats/arrow/arrow_array.h"
#include "formats/arrow/growing_buffer.h"
#include "formats/parquet/integer_decoders.h"
#include "formats/parquet/schema.h"

namespace serrate::parquet {

struct Dictionary;

/// Values of one leaf: those of a fixed width end to end in `bytes`, and byte arrays in one of two forms.
struct Values {
  uint32_t count = 0;
  GrowingBuffer bytes;
  /// Where each byte array starts in `bytes`, and the last one ends.
  GrowingBuffer offsets;
  /// In place of those, where all the byte arrays came from dictionary pages.
  GrowingBuffer indices;
  std::shared_ptr<Dictionary> dictionary;

  void Clear();
  /// Turns indices into their byte arrays.
  void ExpandIndices(uint32_t most_bytes);
};

/// A column chunk's dictionary page. Byte arrays are an Arrow dictionary too, so that no key is copied or looked up
/// twice.
struct Dictionary : ArrowDictionary {
  Values values;
  uint32_t longest_bytes = 0;
};

/// Throws where a chunk of one column would take more than `most_bytes`.
void RequireRoom(uint64_t size_bytes, uint32_t most_bytes);

/// Decodes the values of one leaf, page after page.
class ValueDecoder {
 public:
  ValueDecoder(const SchemaNode& leaf, uint32_t most_bytes) : leaf_(leaf), most_bytes_(most_bytes) {}

  /// The bytes of a page must be followed by a GrowingBuffer's slack.
  void SetDictionary(Encoding encoding, std::span<const uint8_t> bytes, uint32_t count);
  /// They are borrowed until the next page.
  void StartPage(Encoding encoding, std::span<const uint8_t> bytes);
  /// Adds the page's next values. Throws where it has too few.
  void Decode(uint32_t count, Values& to);

  const std::shared_ptr<Dictionary>& dictionary() const { return dictionary_; }

 private:
  void ReadPageHead();
  void DecodeFixed(uint32_t count, uint8_t* to);
  void DecodeArrays(uint32_t count, Values& to);
  void DecodePlainArrays(uint32_t count, Values& to);
  void DecodeIndices(uint32_t count, uint32_t* to);
  /// Calls `use` with each value.
  template <class Use>
  void DecodeDeltaArrays(uint32_t count, const Use& use);

  const SchemaNode& leaf_;
  const uint32_t most_bytes_;
  std::shared_ptr<Dictionary> dictionary_;

  Encoding encoding_ = Encoding::kPlain;
  ByteCursor cursor_;
  /// How many of the page's values have been decoded. A page of nulls may have no head to read.
  uint64_t decoded_ = 0;
  HybridDecoder runs_;
  /// The values, or the lengths of their suffixes.
  DeltaDecoder deltas_;
  DeltaDecoder prefix_lengths_;
  std::vector<uint8_t> previous_;
  std::vector<uint32_t> numbers_;
};

}  // namespace serrate::parquet
