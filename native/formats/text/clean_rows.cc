#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <optional>

#include "core/utf8.h"
#include "formats/text/cells.h"

#ifdef SERRATE_HAS_AVX2
#include "core/intrinsics.h"
#endif

namespace serrate {

#ifdef SERRATE_HAS_AVX2
namespace {

SERRATE_AVX2 inline __m256i Load(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }
SERRATE_AVX2 inline void Store(void* to, __m256i value) { _mm256_storeu_si256(static_cast<__m256i*>(to), value); }
SERRATE_AVX2 inline __m256i Equal(__m256i bytes, char byte) { return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)); }
SERRATE_AVX2 inline uint32_t Bits(__m256i bytes) { return static_cast<uint32_t>(_mm256_movemask_epi8(bytes)); }

struct Survey {
  uint32_t line_feeds = 0;
  uint32_t carriage_returns = 0;
  bool has_quote = false;
  bool has_space = false;
  bool has_high_byte = false;
};

/// Reads into the padding, which the caller has filled with a harmless byte.
SERRATE_AVX2 Survey SurveyText(std::span<const uint8_t> text) {
  Survey survey;
  __m256i quotes = _mm256_setzero_si256();
  __m256i spaces = quotes;
  __m256i all = quotes;
  for (size_t at = 0; at < text.size(); at += 32) {
    const __m256i bytes = Load(text.data() + at);
    survey.line_feeds += std::popcount(Bits(Equal(bytes, '\n')));
    survey.carriage_returns += std::popcount(Bits(Equal(bytes, '\r')));
    quotes = _mm256_or_si256(quotes, Equal(bytes, '"'));
    spaces = _mm256_or_si256(spaces, Equal(bytes, ' '));
    all = _mm256_or_si256(all, bytes);
  }
  survey.has_quote = Bits(quotes) != 0;
  survey.has_space = Bits(spaces) != 0;
  survey.has_high_byte = Bits(all) != 0;
  return survey;
}

/// Empty for a text with any byte that the survey notes but a line feed.
SERRATE_AVX512 std::optional<Survey> SurveyPlainText(std::span<const uint8_t> text) {
  // Each of the three lies at its own low four bits. A byte from 128 up finds 0, and is caught by its sign.
  const __m512i marks = _mm512_broadcast_i32x4(_mm_setr_epi8(' ', 0, '"', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '\r', 0, 0));
  __m512i least = _mm512_set1_epi8(1);
  __m512i all = _mm512_setzero_si512();
  uint32_t line_feeds = 0;
  for (size_t at = 0; at < text.size(); at += 64) {
    const __m512i bytes = _mm512_loadu_si512(text.data() + at);
    line_feeds += std::popcount(_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\n')));
    least = _mm512_min_epu8(least, _mm512_xor_si512(bytes, _mm512_shuffle_epi8(marks, bytes)));
    all = _mm512_or_si512(all, bytes);
  }
  if (_mm512_testn_epi8_mask(least, least) != 0) return std::nullopt;
  return Survey{.line_feeds = line_feeds, .has_high_byte = _mm512_movepi8_mask(all) != 0};
}

/// For each byte, the places of its set bits.
constexpr auto kBitPlaces = [] {
  std::array<std::array<uint32_t, 8>, 256> table = {};
  for (uint32_t bits = 0; bits < 256; ++bits) {
    for (uint32_t place = 0, found = 0; place < 8; ++place) {
      if ((bits >> place & 1) != 0) table[bits][found++] = place;
    }
  }
  return table;
}();

/// Appends the place of every delimiter and line feed in [begin, end), with no branch on the text. It writes up to 8
/// places too many.
SERRATE_AVX2 uint32_t* FindCellEnds(const uint8_t* text, uint32_t begin, uint32_t end, char delimiter, uint32_t* to) {
  __m256i base = _mm256_set1_epi32(static_cast<int32_t>(begin));
  for (uint32_t at = begin; at < end; at += 32) {
    const __m256i bytes = Load(text + at);
    const uint32_t found = Bits(_mm256_or_si256(Equal(bytes, delimiter), Equal(bytes, '\n')));
#pragma GCC unroll 4
    for (uint32_t shift = 0; shift < 32; shift += 8) {
      const uint32_t bits = found >> shift & 0xFF;
      Store(to, _mm256_add_epi32(base, Load(kBitPlaces[bits].data())));
      to += std::popcount(bits);
      base = _mm256_add_epi32(base, _mm256_set1_epi32(8));
    }
  }
  return to;
}

/// It writes up to 32 places too many, and branches only where 64 bytes end more than 32 cells.
SERRATE_AVX512 uint32_t* FindCellEndsWide(const uint8_t* text, uint32_t begin, uint32_t end, char delimiter,
                                          uint32_t* to) {
  static constexpr auto kPlaces = [] {
    std::array<uint8_t, 64> places = {};
    std::iota(places.begin(), places.end(), 0);
    return places;
  }();
  const __m512i places = _mm512_loadu_si512(kPlaces.data());
  __m512i base = _mm512_set1_epi32(static_cast<int32_t>(begin));
  for (uint32_t at = begin; at < end; at += 64) {
    const __m512i bytes = _mm512_loadu_si512(text + at);
    const uint64_t found = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(delimiter)) |
                           _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\n'));
    const int count = std::popcount(found);
    __m512i packed = _mm512_mask_compress_epi8(places, found, places);
    _mm512_storeu_si512(to, _mm512_add_epi32(base, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed))));
    packed = _mm512_alignr_epi32(packed, packed, 4);
    _mm512_storeu_si512(to + 16, _mm512_add_epi32(base, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed))));
    for (int done = 32; done < count; done += 16) {
      packed = _mm512_alignr_epi32(packed, packed, 4);
      _mm512_storeu_si512(to + done, _mm512_add_epi32(base, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed))));
    }
    to += count;
    base = _mm512_add_epi32(base, _mm512_set1_epi32(64));
  }
  return to;
}

/// Four cell ends of row 0 in the low half, and of row 4 in the high half.
SERRATE_AVX2 inline __m256i LoadRowPair(const uint32_t* ends, size_t cells) {
  return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(ends + 4 * cells),
                             reinterpret_cast<const __m128i*>(ends));
}

/// Turns the cell ends of 8 rows into spans, column by column. `ends[-1]` is the end of the row before.
SERRATE_AVX2 void TransposeEightRows(const uint32_t* ends, size_t cells, const CellSpans* spans, uint32_t row,
                                     uint32_t* row_starts) {
  const __m256i one = _mm256_set1_epi32(1);
  for (size_t i = 0; i < 8; ++i) row_starts[row + i] = (ends + i * cells)[-1] + 1;
  __m256i begins = Load(row_starts + row);
  for (size_t first = 0; first < cells; first += 4) {
    const __m256i a = LoadRowPair(ends + first, cells);
    const __m256i b = LoadRowPair(ends + first + cells, cells);
    const __m256i c = LoadRowPair(ends + first + 2 * cells, cells);
    const __m256i d = LoadRowPair(ends + first + 3 * cells, cells);
    const __m256i low_ab = _mm256_unpacklo_epi32(a, b);
    const __m256i low_cd = _mm256_unpacklo_epi32(c, d);
    const __m256i high_ab = _mm256_unpackhi_epi32(a, b);
    const __m256i high_cd = _mm256_unpackhi_epi32(c, d);
    const __m256i columns[4] = {_mm256_unpacklo_epi64(low_ab, low_cd), _mm256_unpackhi_epi64(low_ab, low_cd),
                                _mm256_unpacklo_epi64(high_ab, high_cd), _mm256_unpackhi_epi64(high_ab, high_cd)};
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      const CellSpans column = spans[first + i];
      if (column.begins != nullptr) {
        Store(column.begins + row, begins);
        Store(column.ends + row, columns[i]);
      }
      begins = _mm256_add_epi32(columns[i], one);
    }
  }
}

/// Four cell ends of each of the rows 0, 4, 8 and 12.
SERRATE_AVX512 inline __m512i LoadFourRows(const uint32_t* ends, size_t cells) {
  const auto* first = reinterpret_cast<const __m128i*>(ends);
  __m512i rows = _mm512_castsi128_si512(_mm_loadu_si128(first));
  rows = _mm512_inserti32x4(rows, _mm_loadu_si128(first + cells), 1);
  rows = _mm512_inserti32x4(rows, _mm_loadu_si128(first + 2 * cells), 2);
  return _mm512_inserti32x4(rows, _mm_loadu_si128(first + 3 * cells), 3);
}

SERRATE_AVX512 void TransposeSixteenRows(const uint32_t* ends, size_t cells, const CellSpans* spans, uint32_t row,
                                         uint32_t* row_starts) {
  const __m512i one = _mm512_set1_epi32(1);
  const auto last_ends = [&](size_t first_row)
                             SERRATE_AVX512 { return LoadFourRows(ends + first_row * cells - 1, cells); };
  __m512i begins = _mm512_add_epi32(one, _mm512_unpacklo_epi64(_mm512_unpacklo_epi32(last_ends(0), last_ends(1)),
                                                               _mm512_unpacklo_epi32(last_ends(2), last_ends(3))));
  _mm512_storeu_si512(row_starts + row, begins);
  for (size_t first = 0; first < cells; first += 4) {
    const __m512i a = LoadFourRows(ends + first, cells);
    const __m512i b = LoadFourRows(ends + first + cells, cells);
    const __m512i c = LoadFourRows(ends + first + 2 * cells, cells);
    const __m512i d = LoadFourRows(ends + first + 3 * cells, cells);
    const __m512i low_ab = _mm512_unpacklo_epi32(a, b);
    const __m512i low_cd = _mm512_unpacklo_epi32(c, d);
    const __m512i high_ab = _mm512_unpackhi_epi32(a, b);
    const __m512i high_cd = _mm512_unpackhi_epi32(c, d);
    const __m512i columns[4] = {_mm512_unpacklo_epi64(low_ab, low_cd), _mm512_unpackhi_epi64(low_ab, low_cd),
                                _mm512_unpacklo_epi64(high_ab, high_cd), _mm512_unpackhi_epi64(high_ab, high_cd)};
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      const CellSpans column = spans[first + i];
      if (column.begins != nullptr) {
        _mm512_storeu_si512(column.begins + row, begins);
        _mm512_storeu_si512(column.ends + row, columns[i]);
      }
      begins = _mm512_add_epi32(columns[i], one);
    }
  }
}

/// Fills the spans a tile at a time, so that the row-major cell ends never leave the L1 cache. Returns false unless
/// every row has the dialect's count of cells.
SERRATE_AVX2 bool FindSpans(std::span<const uint8_t> text, uint32_t rows, const Dialect& dialect, Arena& arena,
                            const CellSpans* spans, uint32_t* row_starts) {
  constexpr uint32_t kTileBytes = 16384;
  const size_t cells = dialect.cell_count;
  const auto size = static_cast<uint32_t>(text.size());
  const bool is_wide = dialect.instruction_set == InstructionSet::kAvx512;
  const auto find_cell_ends = is_wide ? FindCellEndsWide : FindCellEnds;
  const auto transpose = is_wide ? TransposeSixteenRows : TransposeEightRows;
  const size_t lanes = is_wide ? 16 : 8;
  uint32_t* const ends = arena.Allocate<uint32_t>(2 * lanes * cells + kTileBytes + 64) + 1;
  ends[-1] = UINT32_MAX;
  size_t found = 0;
  uint32_t row = 0;
  for (uint32_t at = 0; at < size; at += kTileBytes) {
    found = find_cell_ends(text.data(), at, std::min(at + kTileBytes, size), dialect.delimiter[0], ends + found) - ends;
    size_t used = 0;
    const size_t group = size - at <= kTileBytes ? 1 : lanes;
    while (found - used >= group * cells) {
      const size_t whole = found - used >= lanes * cells ? lanes : (found - used) / cells;
      for (size_t i = 1; i <= whole; ++i) {
        if (text[ends[used + i * cells - 1]] != '\n') return false;
      }
      transpose(ends + used, cells, spans, row, row_starts);
      used += whole * cells;
      row += whole;
    }
    found -= used;
    std::memmove(ends - 1, ends + used - 1, (found + 1) * sizeof(uint32_t));
  }
  row_starts[rows] = size;
  return row == rows && found == 0;
}

/// Returns false unless every CR is part of a CRLF.
bool DropCarriageReturns(const uint8_t* text, const uint32_t* row_starts, uint32_t rows, uint32_t expected,
                         const CellSpans& last) {
  uint32_t dropped = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    const uint32_t next = row_starts[row + 1];
    if (next - row_starts[row] < 2 || text[next - 2] != '\r') continue;
    ++dropped;
    if (last.ends != nullptr) --last.ends[row];
  }
  return dropped == expected;
}

void TrimSpaces(const uint8_t* text, uint32_t rows, const CellSpans& spans) {
  for (uint32_t row = 0; row < rows && spans.begins != nullptr; ++row) {
    while (spans.begins[row] < spans.ends[row] && text[spans.begins[row]] == ' ') ++spans.begins[row];
    while (spans.begins[row] < spans.ends[row] && text[spans.ends[row] - 1] == ' ') --spans.ends[row];
  }
}

}  // namespace

bool ScanCleanRows(std::span<uint8_t> text, const Dialect& dialect, Arena& arena, std::vector<CellSpans>& spans,
                   Chunk& chunk) {
  if (dialect.instruction_set == InstructionSet::kPortable || !dialect.HasSimpleMarks() || text.empty() ||
      text.back() != '\n') {
    return false;
  }
  std::memset(text.data() + text.size(), dialect.delimiter[0] == '0' ? '1' : '0', 64);
  const std::optional<Survey> plain =
      dialect.instruction_set == InstructionSet::kAvx512 ? SurveyPlainText(text) : std::nullopt;
  const Survey survey = plain ? *plain : SurveyText(text);
  const uint32_t rows = survey.line_feeds;
  if ((survey.has_quote && dialect.HasQuotes()) || uint64_t{rows} * dialect.cell_count > text.size()) return false;
  if (survey.has_high_byte && !IsUtf8({text.data(), static_cast<uint32_t>(text.size())})) return false;

  spans = AllocateSpans(dialect, rows, arena);
  spans.resize(RoundUp(spans.size(), 4));
  auto* row_starts = arena.Allocate<uint32_t>(rows + 17);
  if (!FindSpans(text, rows, dialect, arena, spans.data(), row_starts)) return false;
  if (survey.carriage_returns > 0 &&
      !DropCarriageReturns(text.data(), row_starts, rows, survey.carriage_returns, spans[dialect.cell_count - 1])) {
    return false;
  }
  if (survey.has_space && dialect.TrimsSpaces()) {
    for (const CellSpans& column : spans) TrimSpaces(text.data(), rows, column);
  }
  chunk.rows = rows;
  chunk.lines = rows;
  chunk.row_starts = {row_starts, rows};
  return true;
}

#else

bool ScanCleanRows(std::span<uint8_t>, const Dialect&, Arena&, std::vector<CellSpans>&, Chunk&) { return false; }

#endif

}  // namespace serrate
