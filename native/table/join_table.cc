#include "table/join_table.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "core/thread_pool.h"
#include "ops/join.h"
#include "ops/leaf_groups.h"
#include "table/table_cells.h"
#include "table/text_codes.h"
#include "table/whole_column.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace serrate {
namespace {

/// Each thread reads every key, to find those of its own buckets.
constexpr uint32_t kMostIndexThreads = 8;
constexpr uint32_t kLeastRowsPerThread = 1 << 16;
constexpr uint32_t kPrefetchKeys = 32;

bool AreSame(const Value& a, const Value& b) {
  if (a.kind != b.kind || a.kind == Value::kMissing) return a.kind == b.kind;
  return a.text == b.text && a.real == b.real && a.integer.magnitude == b.integer.magnitude &&
         a.integer.negative == b.integer.negative;
}

/// For two items below `depth` levels of a column.
bool AreSame(const Column& column, uint32_t depth, uint32_t a, uint32_t b) {
  if (depth == column.depth) {
    return AreSame(ValueAt(column.leaves, a), ValueAt(column.leaves, b)) &&
           (!column.weighted || AreSame(ValueAt(column.weights, a), ValueAt(column.weights, b)));
  }
  const ListItems items{column.levels[depth]};
  const auto [first, second] = std::pair(items(a), items(b));
  for (uint32_t at = 0; first.count == second.count && at < first.count; ++at) {
    if (!AreSame(column, depth + 1, first.begin + at, second.begin + at)) return false;
  }
  return first.count == second.count;
}

/// A row that differs from the first with its key.
struct Conflict {
  uint32_t row = kNoIndex;
  uint32_t first_row = 0;
  uint32_t column = 0;
};

/// Fills the buckets of an index with the first row of each key.
class Indexer {
 public:
  Indexer(JoinIndex& index, const Leaves& keys, KeyType type, InstructionSet instruction_set)
      : index_(index), keys_(keys), rule_{type}, instruction_set_(instruction_set) {}

  /// Returns the first row whose key is missing or bad, or kNoIndex.
  uint32_t Run(uint32_t threads) {
    // As sparse as a vocabulary's.
    const size_t rows = keys_.count;
    index_.buckets = PageArray<Bucket>(1 + (rows < size_t{1} << 21 ? rows * 4 / 11 : rows * 10 / 36));
    const size_t count = std::clamp(keys_.count / kLeastRowsPerThread, 1U, std::min(threads, kMostIndexThreads));
    std::vector<Partition> partitions;
    for (size_t at = 0; at < count; ++at) {
      partitions.push_back({index_.buckets.size() * at / count, index_.buckets.size() * (at + 1) / count});
    }
    ParallelFor(threads, count, [&](size_t at) { AddExactKeys(partitions[at]); });
    Partition whole{0, index_.buckets.size()};
    for (Partition& partition : partitions) {
      if (partition.keyless_row != kNoIndex) return partition.keyless_row;
      AddDeferredKeys(partition.deferred, whole);
    }
    partitions.push_back(whole);
    for (const Partition& partition : partitions) {
      index_.key_count += partition.key_count;
      if (partition.conflict.row < conflict_.row) conflict_ = partition.conflict;
    }
    return kNoIndex;
  }

  const Conflict& conflict() const { return conflict_; }

 private:
  struct Entry {
    uint64_t word;
    uint32_t home;
    uint32_t row;
  };

  /// The buckets [begin, end), which one thread fills, and what it found.
  struct Partition {
    uint64_t begin;
    uint64_t end;
    uint32_t key_count = 0;
    uint32_t keyless_row = kNoIndex;
    Conflict conflict;
    /// Long keys, and those that would overflow into another partition.
    std::vector<Entry> deferred;
  };

  void AddExactKeys(Partition& partition) {
    Bucket* buckets = index_.buckets.data();
    for (uint64_t at = partition.begin; at < partition.end; ++at) buckets[at].values.fill(kAbsent);
    const VocabularyView view = index_.Keys();
    const auto [begin, size] = std::pair(partition.begin, partition.end - partition.begin);
    std::array<uint64_t, kGroupLeaves> words = {};
    std::array<Entry, kGroupLeaves + kPrefetchKeys> own = {};
    for (uint32_t first = 0; first < keys_.count; first += kGroupLeaves) {
      const uint32_t count = std::min(kGroupLeaves, keys_.count - first);
      LoadWords(instruction_set_, {keys_, first, count}, rule_, words.data());
      uint32_t kept = 0;
      for (uint32_t at = 0; at < count; ++at) {
        if (words[at] == 0 || words[at] == kBadWord) {
          partition.keyless_row = first + at;
          return;
        }
        const uint64_t home = view.HomeOf(words[at]);
        own[kept] = {words[at], static_cast<uint32_t>(home), first + at};
        kept += home - begin < size ? 1 : 0;
      }
      for (uint32_t at = 0; at < std::min(kept, kPrefetchKeys); ++at) __builtin_prefetch(buckets + own[at].home, 1);
      for (uint32_t at = 0; at < kept; ++at) {
        __builtin_prefetch(buckets + own[at + kPrefetchKeys].home, 1);
        if (IsLongWord(own[at].word) || !AddExactKey(own[at], partition)) partition.deferred.push_back(own[at]);
      }
    }
  }

  bool AddExactKey(const Entry& entry, Partition& partition) {
    for (uint64_t at = entry.home; at < partition.end; ++at) {
      Bucket& bucket = index_.buckets[at];
      bool is_known = false;
      for (const uint64_t word : bucket.words) is_known |= word == entry.word;
      if (is_known) {
        Compare(entry.row, bucket.values[std::ranges::find(bucket.words, entry.word) - bucket.words.begin()],
                partition);
        return true;
      }
      if (Put(bucket, entry.word, entry.row, partition)) return true;
    }
    return false;
  }

  /// Returns false where the bucket is full.
  static bool Put(Bucket& bucket, uint64_t word, uint64_t value, Partition& partition) {
    uint32_t slot = 0;
    for (const uint64_t other : bucket.words) slot += other == 0 ? 0 : 1;
    if (slot == kBucketSlots) {
      bucket.values[kBucketSlots] = kOverflowed;
      return false;
    }
    bucket.words[slot] = word;
    bucket.values[slot] = static_cast<int32_t>(value);
    ++partition.key_count;
    return true;
  }

  void AddDeferredKeys(const std::vector<Entry>& entries, Partition& whole) {
    for (size_t at = 0; at < entries.size(); ++at) {
      __builtin_prefetch(&index_.buckets[entries[std::min(at + kPrefetchKeys, entries.size() - 1)].home], 1);
      const auto [word, home, row] = entries[at];
      KeyBuffer buffer;
      Bytes key;
      rule_.Read(keys_, row, buffer, key);
      const VocabularyView view = index_.Keys();
      if (const int32_t first_row = view.Find(word, key); first_row != kAbsent) {
        Compare(row, first_row, whole);
        continue;
      }
      const uint64_t value = IsLongWord(word) ? index_.records.Append(key, row) : row;
      if (value > INT32_MAX) throw Error(ErrorCode::kLimit, "a joined table holds 16 GiB of keys. Use a smaller one.");
      for (uint64_t bucket = home; !Put(index_.buckets[bucket], word, value, whole);) bucket = view.After(bucket);
    }
  }

  void Compare(uint32_t row, uint32_t first_row, Partition& partition) const {
    for (size_t at = index_.key_types.size(); row < partition.conflict.row && at < index_.columns.size(); ++at) {
      if (!AreSame(index_.columns[at], 0, row, first_row))
        partition.conflict = {row, first_row, static_cast<uint32_t>(at)};
    }
  }

  JoinIndex& index_;
  const Leaves keys_;
  const KeyRule rule_;
  const InstructionSet instruction_set_;
  Conflict conflict_;
};

Array CompositeKeys(const JoinIndex& index) {
  CompositeKey key{.part_count = static_cast<uint32_t>(index.key_types.size())};
  for (uint32_t at = 0; at < key.part_count; ++at) key.parts.at(at) = {index.columns[at].leaves, index.key_types[at]};
  std::vector<uint8_t> spelt;
  return TextArray("z", index.columns[0].rows, [&](uint32_t row, KeyBuffer& /*buffer*/) {
    spelt.resize(key.Spell(row, nullptr, nullptr, false));
    return Bytes{spelt.data(), spelt.empty() ? 0 : key.Spell(row, spelt.data(), nullptr, false)};
  });
}

/// Throws for a row whose key is missing, bad or a list.
void CheckKey(const JoinIndex& index, uint32_t row) {
  const Chunk chunk{.columns = index.columns};
  KeyBuffer buffer;
  for (uint32_t at = 0; at < index.key_types.size(); ++at) TableRow(chunk, row, 0).Key(at, index.key_types[at], buffer);
}

std::string DescribePlace(const RowPlace& place) {
  return place.file.empty() ? place.LineOrRow() : place.file + " " + place.LineOrRow();
}

/// The one decimal mark of the text that is left once numbers are parsed.
DecimalMark CommonMark(const Table& source, std::span<const Array> columns) {
  const auto may_hold_text = [](const Array& array) { return SizeOf(array.leaf_type()) == 0; };
  const DecimalMark first = source.blocks()[0].decimal;
  for (const TableBlock& block : source.blocks()) {
    if ((block.decimal == DecimalMark::kComma) == (first == DecimalMark::kComma)) continue;
    if (std::ranges::none_of(columns, may_hold_text)) return DecimalMark::kPointAssumed;
    Error error(ErrorCode::kBadData, "only some of the table's files have decimal commas. Set its input.decimal.");
    error.row = block.start;
    throw std::move(error);
  }
  return first;
}

}  // namespace

JoinTable IndexJoin(Table& source, const JoinOptions& options) {
  const size_t key_parts = options.key_types.size();
  TableBlock block{.rows = source.rows(), .origin = {.file = source.blocks()[0].origin.file}};
  block.columns.resize(source.blocks()[0].columns.size());
  ParallelFor(options.threads, block.columns.size(), [&](size_t at) {
    const bool reads_numbers = std::ranges::count(options.number_columns, at) > 0;
    block.columns[at] = WholeColumn(source, at, reads_numbers, options.instruction_set);
    source.FreeColumn(at);
  });
#ifdef __GLIBC__
  // The blocks were too small to go back to the system by themselves.
  if (block.rows >= kLeastRowsPerThread) malloc_trim(0);
#endif
  block.decimal = CommonMark(source, std::span(block.columns).subspan(key_parts));

  JoinTable join{std::make_shared<Table>(), std::make_shared<JoinIndex>()};
  join.table->Append(std::move(block));
  JoinIndex& index = *join.index;
  const TableBlock& whole = join.table->blocks()[0];
  index.owner = join.table;
  index.key_types = options.key_types;
  for (uint32_t at = 0; at < whole.columns.size(); ++at) index.columns.push_back(whole.View(at));

  index.text_codes.resize(index.columns.size());
  ParallelFor(options.threads, index.columns.size() - key_parts, [&](size_t at) {
    index.text_codes[key_parts + at] =
        DictionaryEncodeText(index.columns[key_parts + at].leaves, options.instruction_set);
  });

  CheckKey(index, 0);
  const Array composite = key_parts > 1 ? CompositeKeys(index) : Array{};
  const Leaves keys = (key_parts > 1 ? composite.View(whole.decimal) : index.columns[0]).leaves;
  Indexer indexer(index, keys, key_parts > 1 ? KeyType::kText : index.key_types[0], options.instruction_set);
  if (const uint32_t keyless_row = indexer.Run(options.threads); keyless_row != kNoIndex) CheckKey(index, keyless_row);
  const auto [row, first_row, column] = indexer.conflict();
  if (row == kNoIndex) return join;
  const std::string key = key_parts > 1 ? CompositeKey::Quote(keys.TextAt(row)) : Show(ValueAt(keys, row));
  RefuseRow(row, column,
            "the key " + key + " has two conflicting rows: it has another value in " +
                DescribePlace(source.PlaceOf(first_row)) + R"(. Keep one row for each key, or add a column to "on".)");
}

}  // namespace serrate
