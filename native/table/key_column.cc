#include "table/key_column.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <string_view>

#include "core/thread_pool.h"
#include "formats/rows/number_text.h"
#include "table/table_cells.h"

namespace serrate {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

/// Sorts the keys by a word for each, and asks `is_before` only where two words are equal.
template <class WordOfKey, class IsBefore>
std::vector<uint32_t> SortByWords(const KeyColumn& column, uint32_t threads, const WordOfKey& word_of,
                                  const IsBefore& is_before) {
  struct Entry {
    uint64_t word;
    uint32_t key;
  };
  const auto less = [&](const Entry& a, const Entry& b) {
    if (a.word != b.word) return a.word < b.word;
    KeyBuffer first;
    KeyBuffer second;
    return is_before(TextOf(column.KeyAt(a.key, first)), TextOf(column.KeyAt(b.key, second)));
  };
  std::vector<Entry> entries(column.key_count());
  const size_t parts = std::bit_floor(std::max(threads, 1U));
  const auto start_of = [&](size_t part) { return entries.data() + entries.size() * part / parts; };
  ParallelFor(threads, parts, [&](size_t part) {
    for (Entry* entry = start_of(part); entry != start_of(part + 1); ++entry) {
      const auto key = static_cast<uint32_t>(entry - entries.data());
      *entry = {word_of(key), key};
    }
    std::sort(start_of(part), start_of(part + 1), less);
  });
  for (size_t width = 2; width <= parts; width *= 2) {
    ParallelFor(threads, parts / width, [&](size_t at) {
      std::inplace_merge(start_of(at * width), start_of(at * width + width / 2), start_of(at * width + width), less);
    });
  }
  std::vector<uint32_t> order(entries.size());
  std::transform(entries.begin(), entries.end(), order.begin(), [](const Entry& entry) { return entry.key; });
  return order;
}

size_t SharedPrefixBytes(const KeyColumn& column) {
  if (column.key_count() == 0) return 0;
  KeyBuffer first;
  std::string_view prefix = TextOf(column.KeyAt(0, first));
  for (uint32_t key = 1; key < column.key_count() && !prefix.empty(); ++key) {
    KeyBuffer buffer;
    const std::string_view text = TextOf(column.KeyAt(key, buffer));
    prefix = {prefix.begin(), std::mismatch(prefix.begin(), prefix.end(), text.begin(), text.end()).first};
  }
  return prefix.size();
}

}  // namespace

Bytes TextOfValue(const Value& value, std::string& buffer) {
  if (value.kind == Value::kMissing) return {};
  if (value.kind == Value::kText) return value.text;
  KeyBuffer digits;
  if (value.kind == Value::kInteger) return BytesOf(buffer = TextOf(FormatInteger(value.integer, digits)));
  // As JavaScript writes it, so that a whole float has the key of that integer. The sum turns -0 into 0.
  std::array<char, kMostFloatChars + kTextSlackBytes> text;
  return BytesOf(buffer.assign(text.data(), PutDouble(value.real + 0.0, text.data())));
}

std::string QuoteCell(const TableColumns& source, uint32_t input, uint32_t row) {
  const TableBlock& block = source.table->BlockOf(row);
  std::string buffer;
  return Quoted(TextOf(TextOfValue(ValueAt(ScalarsOf(source, input, block), row - block.start), buffer)));
}

Leaves ScalarsOf(const TableColumns& source, uint32_t input, const TableBlock& block) {
  const Column column = block.View(source.columns[input]);
  if (column.depth > 0) {
    RefuseRow(block.start, input, "it holds lists, and a tree needs one value a row here. Join them into text.");
  }
  return column.leaves;
}

std::string KeyColumn::Quote(uint32_t key) const {
  KeyBuffer buffer;
  return Quoted(TextOf(KeyAt(key, buffer)));
}

KeyColumn ReadKeys(const TableColumns& source, uint32_t input, KeyType type, KeyNumbers& numbers) {
  // The keys of a group are prefetched together, so that their cache misses overlap.
  constexpr uint32_t kGroupRows = 32;
  std::array<std::string, kGroupRows> buffers;
  std::array<Bytes, kGroupRows> keys;
  KeyColumn column{numbers.keys()};
  column.rows.reserve(source.table->rows());
  for (const TableBlock& block : source.table->blocks()) {
    const Leaves leaves = ScalarsOf(source, input, block);
    for (uint32_t first = 0; first < block.rows; first += kGroupRows) {
      const uint32_t count = std::min(kGroupRows, block.rows - first);
      for (uint32_t at = 0; at < count; ++at) {
        keys[at] = KeyRule{type}.KeyOf(TextOfValue(ValueAt(leaves, first + at), buffers[at]));
        numbers.Prefetch(keys[at]);
      }
      for (uint32_t at = 0; at < count; ++at)
        column.rows.push_back(keys[at].size == 0 ? kNoIndex : numbers.Add(keys[at]));
    }
  }
  return column;
}

std::optional<Int128> ParseWholeNumber(Bytes text) {
  constexpr Int128 kLargest = Int128{1} << 100;
  const uint32_t first = text.size > 0 && (text.data[0] == '-' || text.data[0] == '+') ? 1 : 0;
  if (first == text.size) return std::nullopt;
  Int128 magnitude = 0;
  for (uint32_t at = first; at < text.size; ++at) {
    if (!parsing::IsDigit(text.data[at])) return std::nullopt;
    magnitude = std::min(magnitude * 10 + (text.data[at] - '0'), kLargest);
  }
  return text.data[0] == '-' ? -magnitude : magnitude;
}

std::optional<Int128> ParseShortestInteger(Bytes text) {
  const std::string_view view = TextOf(text);
  const bool is_padded = view.starts_with('+') || view.starts_with("-0") || (view.starts_with('0') && view.size() > 1);
  return is_padded ? std::nullopt : ParseWholeNumber(text);
}

std::optional<std::vector<Int128>> IntegersOf(const KeyColumn& column) {
  std::vector<Int128> integers;
  integers.reserve(column.key_count());
  for (uint32_t key = 0; key < column.key_count(); ++key) {
    KeyBuffer buffer;
    const std::optional<Int128> integer = ParseShortestInteger(column.KeyAt(key, buffer));
    if (!integer) return std::nullopt;
    integers.push_back(*integer);
  }
  return integers;
}

std::vector<uint32_t> SortByBytes(const KeyColumn& column, uint32_t threads) {
  const size_t shared = SharedPrefixBytes(column);
  const auto word_of = [&](uint32_t key) {
    KeyBuffer buffer;
    const Bytes text = column.KeyAt(key, buffer);
    uint64_t word = 0;
    for (size_t at = shared; at < shared + sizeof(word); ++at) word = word << 8 | (at < text.size ? text.data[at] : 0);
    return word;
  };
  return SortByWords(column, threads, word_of, std::less<>());
}

std::vector<uint32_t> SortByIntegers(const KeyColumn& column, const std::vector<Int128>& integers, uint32_t threads) {
  const auto word_of = [&](uint32_t key) {
    return static_cast<uint64_t>(std::clamp<Int128>(integers[key], INT64_MIN, INT64_MAX)) ^ kSignBit;
  };
  // Equal words were clamped at the same end, so both have one sign.
  return SortByWords(column, threads, word_of, [](std::string_view a, std::string_view b) {
    if (a.starts_with('-')) std::swap(a, b);
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
}

std::vector<uint32_t> SortByFloats(const KeyColumn& column, uint32_t threads) {
  const auto word_of = [&](uint32_t key) {
    KeyBuffer buffer;
    const auto bits = BitCast<uint64_t>(std::strtod(std::string(TextOf(column.KeyAt(key, buffer))).c_str(), nullptr));
    return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
  };
  return SortByWords(column, threads, word_of, std::less<>());
}

}  // namespace serrate
