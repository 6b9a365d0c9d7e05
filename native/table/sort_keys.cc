#include "table/sort_keys.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <string_view>

#include "core/thread_pool.h"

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
