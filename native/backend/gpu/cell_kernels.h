#pragma once

#include <cstdint>

#include "core/bytes.h"
#include "core/utf8.h"

namespace serrate {

/// Text with no quote that ends with a line feed, in spans of 32 bytes. A mark is a delimiter or a line feed.
struct MarkedText {
  static constexpr uint32_t kSpanBytes = 32;

  /// Aligned to 8 bytes.
  Bytes text;
  uint8_t delimiter;
  /// Set where the text is not simply lines of `cell_count` cells, and so is for the CPU's reader.
  uint8_t* is_unusual;

  /// A bit for each byte of a span.
  struct Found {
    uint32_t marks = 0;
    uint32_t line_feeds = 0;
    uint32_t carriage_returns = 0;
    bool has_high_byte = false;
  };

  SERRATE_HOST_DEVICE Found Search(uint32_t span) const {
    Found found;
    const uint32_t first = span * kSpanBytes;
    for (uint32_t at = 0; at < kSpanBytes && first + at < text.size; at += 8) {
      const uint32_t left = text.size - first - at;
      const uint64_t word = WordAt(first + at, left);
      const uint32_t line_feeds = Matches(word, '\n');
      found.marks |= ((Matches(word, delimiter) & (left < 8 ? (1U << left) - 1 : 0xFF)) | line_feeds) << at;
      found.line_feeds |= line_feeds << at;
      found.carriage_returns |= Matches(word, '\r') << at;
      found.has_high_byte = found.has_high_byte || (word & kHighBits) != 0;
    }
    return found;
  }

 private:
  static constexpr uint64_t kHighBits = 0x8080808080808080;

  SERRATE_HOST_DEVICE uint64_t WordAt(uint32_t at, uint32_t left) const {
    if (left >= 8) return *reinterpret_cast<const uint64_t*>(text.data + at);
    uint64_t word = 0;
    for (uint32_t i = 0; i < left; ++i) word |= uint64_t{text.data[at + i]} << (8 * i);
    return word;
  }

  /// A bit for each of the word's bytes that is `byte`.
  SERRATE_HOST_DEVICE static uint32_t Matches(uint64_t word, uint8_t byte) {
    const uint64_t difference = word ^ (byte * (kHighBits >> 7));
    const uint64_t zeros = ~(((difference & ~kHighBits) + ~kHighBits) | difference) & kHighBits;
    constexpr uint64_t kGatherBits = 0x0102040810204080;
    return static_cast<uint32_t>((zeros >> 7) * kGatherBits >> 56);
  }
};

/// Counts each span's marks, and flags a carriage return that ends no line and bytes that are not UTF-8.
struct CountMarksKernel {
  MarkedText marked;
  uint32_t* counts;

  SERRATE_HOST_DEVICE void operator()(uint32_t span) const {
    const MarkedText::Found found = marked.Search(span);
    const uint8_t* text = marked.text.data;
    const uint32_t first = span * MarkedText::kSpanBytes;
    counts[span] = CountBits(found.marks);
    for (uint32_t bits = found.carriage_returns; bits != 0; bits &= bits - 1) {
      if (text[first + LowestBit(bits) + 1] != '\n') *marked.is_unusual = 1;
    }
    if (!found.has_high_byte) return;
    const uint32_t begin = CharacterStart(first);
    if (!IsUtf8({text + begin, CharacterStart(first + MarkedText::kSpanBytes) - begin})) *marked.is_unusual = 1;
  }

  /// Neighbouring spans agree on it, so every byte is checked by one of them.
  SERRATE_HOST_DEVICE uint32_t CharacterStart(uint32_t at) const {
    if (at >= marked.text.size) return marked.text.size;
    for (uint32_t back = 0; back < 3 && at > 0 && IsUtf8Continuation(marked.text.data[at]); ++back) --at;
    return at;
  }
};

/// Mark k ends cell k % cell_count of row k / cell_count. Flags a line that ends anywhere else.
struct PlaceMarksKernel {
  MarkedText marked;
  const uint32_t* offsets;
  uint32_t cell_count;
  /// The count of line feeds, times `cell_count`.
  uint32_t mark_count;
  uint32_t* marks;

  SERRATE_HOST_DEVICE void operator()(uint32_t span) const {
    const MarkedText::Found found = marked.Search(span);
    uint32_t mark = offsets[span];
    uint32_t cell = mark % cell_count;
    for (uint32_t bits = found.marks; bits != 0; bits &= bits - 1, ++mark) {
      const uint32_t bit = LowestBit(bits);
      const bool ends_line = (found.line_feeds >> bit & 1) != 0;
      if (mark >= mark_count || ends_line != (cell + 1 == cell_count)) {
        *marked.is_unusual = 1;
        return;
      }
      marks[mark] = span * MarkedText::kSpanBytes + bit;
      cell = ends_line ? 0 : cell + 1;
    }
  }
};

/// The spans of one column, as the CPU's reader gives them. In unusual text they are all empty.
struct CellSpansKernel {
  const uint8_t* text;
  const uint8_t* is_unusual;
  const uint32_t* marks;
  uint32_t cell_count;
  uint32_t cell;
  bool trims_spaces;
  uint32_t missing_count;
  const Bytes* missing;
  uint32_t* begins;
  uint32_t* ends;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    uint32_t begin = 0;
    uint32_t end = 0;
    if (*is_unusual == 0) {
      const uint32_t mark = row * cell_count + cell;
      begin = mark == 0 ? 0 : marks[mark - 1] + 1;
      end = marks[mark];
      if (cell + 1 == cell_count && begin < end && text[end - 1] == '\r') --end;
      while (trims_spaces && begin < end && text[begin] == ' ') ++begin;
      while (trims_spaces && begin < end && text[end - 1] == ' ') --end;
      for (uint32_t at = 0; at < missing_count; ++at) {
        if (Bytes{text + begin, end - begin} == missing[at]) end = begin;
      }
    }
    begins[row] = begin;
    ends[row] = end;
  }
};

}  // namespace serrate
