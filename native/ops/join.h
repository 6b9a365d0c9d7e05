// A join is one node that finds each row's row of a table, and one for each of the table's columns that is read.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "ops/join_index.h"
#include "ops/select.h"
#include "ops/split.h"
#include "ops/vocabulary_ids.h"

namespace serrate {

constexpr uint32_t kMostKeyParts = 8;

/// Makes one key of several columns' keys, each after its size. It is empty where any part is missing or bad.
struct CompositeKey {
  /// A size from this up is this byte, and then four more.
  static constexpr uint32_t kLongSize = UINT8_MAX;

  struct Part {
    Leaves leaves;
    KeyType type = KeyType::kText;
    uint32_t input = 0;
  };

  std::array<Part, kMostKeyParts> parts;
  uint32_t part_count = 0;

  /// Returns its size. Writes it too where `to` is set, which needs a size above 0. Reports to `faults`, if set.
  SERRATE_HOST_DEVICE uint32_t Spell(uint32_t row, uint8_t* to, const Faults* faults, bool refuses_missing) const {
    uint32_t size_bytes = 0;
    for (uint32_t at = 0; at < part_count; ++at) {
      KeyBuffer buffer;
      Bytes key;
      const Outcome outcome = KeyRule{parts[at].type}.Read(parts[at].leaves, row, buffer, key);
      if (outcome != Outcome::kOk) {
        if (faults == nullptr || (outcome == Outcome::kMissing && !refuses_missing)) return 0;
        Faults own = *faults;
        own.input = parts[at].input;
        own.Raise(row, outcome, ValueAt(parts[at].leaves, row));
        return 0;
      }
      const uint32_t head_bytes = key.size < kLongSize ? 1 : 1 + sizeof(key.size);
      if (to != nullptr) {
        to[size_bytes] = static_cast<uint8_t>(key.size < kLongSize ? key.size : uint32_t{kLongSize});
        memcpy(to + size_bytes + 1, &key.size, head_bytes - 1);
        memcpy(to + size_bytes + head_bytes, key.data, key.size);
      }
      size_bytes += head_bytes + key.size;
    }
    return size_bytes;
  }

  /// The parts of such a key, for a message.
  static std::string Quote(Bytes key);
};

/// With no `bytes`, puts each key's size in `offsets`. With them, writes each at its offset.
struct CompositeKeyKernel {
  CompositeKey key;
  bool refuses_missing;
  uint32_t* offsets;
  uint8_t* bytes;
  Faults faults;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    if (bytes == nullptr) {
      offsets[row] = key.Spell(row, nullptr, &faults, refuses_missing);
    } else if (offsets[row] < offsets[row + 1]) {
      key.Spell(row, bytes + offsets[row], nullptr, false);
    }
  }
};

/// Gives each row the number of the table's row with its key, or kNoIndex. The inputs are the columns of the key.
struct JoinRowsOp : ShapingOperator {
  static constexpr std::string_view kName = "joinRows";
  static constexpr bool kDefers = true;
  using SingleKernels = KernelList<CompositeKeyKernel>;
  using DeferredKernels = KernelList<LookupKernel>;

  JoinRowsOp(const Params& params, Constants& constants);

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    CompositeKey key{.part_count = static_cast<uint32_t>(run.inputs.size())};
    for (uint32_t at = 0; at < key.part_count; ++at) {
      key.parts[at] = {run.Input(at).leaves, index->key_types[at], run.origins[run.inputs[at]]};
      if (run.Input(at).depth > 0) RefuseLists(key.parts[at].input);
    }
    if (key.part_count == 1) return Find(run, key.parts[0].leaves, key.parts[0].type);
    const uint32_t rows = run.column.rows;
    auto* offsets = Scratch<uint32_t>(run.executor, rows + 1);
    run.executor.ForEach(rows, CompositeKeyKernel{key, refuses_unmatched, offsets, nullptr, run.faults});
    ScanItems(run.executor, offsets, rows, [this, run, key, rows, offsets](uint32_t size_bytes) {
      auto* bytes = Scratch<uint8_t>(run.executor, size_bytes);
      run.executor.ForEach(rows, CompositeKeyKernel{key, refuses_unmatched, offsets, bytes, run.faults});
      Find(run, SpansOf({.data = bytes, .end_byte = size_bytes}, offsets, offsets + 1, rows), KeyType::kText);
    });
  }

  template <Executor E>
  void Find(const NodeRun<E>& run, const Leaves& keys, KeyType type) const {
    const uint32_t count = run.column.rows;
    auto* rows = Scratch<uint32_t>(run.executor, count);
    const LookupKernel kernel{
        keys, {type}, lookup, {rows, false, refuses_unmatched ? nullptr : run.has_missing, run.faults}};
    if constexpr (E::kUsesHostMemory) {
      run.dictionaries->Defer(run.executor, kernel);
      NoteMatches(rows, count);
    } else {
      run.executor.Defer(count, kernel);
    }
    run.column = {.rows = count, .leaves = NumberLeaves(LeafType::kUint32, rows, count)};
  }

  void NoteMatches(const uint32_t* rows, uint32_t count) const;
  [[noreturn]] void RefuseLists(uint32_t input) const;
  std::string Describe(const Fault& fault, const std::string& name) const;

  std::shared_ptr<const JoinIndex> index;
  /// What errors call it.
  std::string table;
  bool refuses_unmatched;
  Lookup lookup;
};

/// Some entries of a table's leaves. A null reads the last entry, so that no loop branches on it.
struct ChosenEntries {
  const uint32_t* entries;
  uint32_t last;

  SERRATE_HOST_DEVICE uint32_t operator[](uint32_t leaf) const { return entries[leaf] < last ? entries[leaf] : last; }
  SERRATE_HOST_DEVICE bool Has(uint32_t leaf) const { return entries[leaf] != kNoIndex; }
};

template <class T>
struct CopyNumbersKernel {
  ChosenEntries chosen;
  const T* from;
  T* to;

  [[gnu::always_inline]] void Prefetch(uint32_t leaf) const { FetchAhead(from + chosen[leaf]); }
  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const { to[leaf] = from[chosen[leaf]]; }
};

struct CopyCodesKernel {
  ChosenEntries chosen;
  const uint16_t* codes;
  uint32_t* indices;

  [[gnu::always_inline]] void Prefetch(uint32_t leaf) const { FetchAhead(codes + chosen[leaf]); }
  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    indices[leaf] = codes[chosen[leaf]] | (chosen.Has(leaf) ? 0 : kNoIndex);
  }
};

/// Each call writes one byte.
struct CopyValidityKernel {
  ChosenEntries chosen;
  Validity from;
  uint32_t count;
  uint8_t* bits;

  SERRATE_HOST_DEVICE void operator()(uint32_t byte) const {
    const uint32_t first = byte * 8;
    uint32_t present = 0;
    for (uint32_t bit = 0; bit < 8; ++bit) {
      const uint32_t leaf = first + bit < count ? first + bit : first;
      present |= (static_cast<uint32_t>(chosen.Has(leaf)) & static_cast<uint32_t>(from.Has(chosen[leaf]))) << bit;
    }
    bits[byte] = static_cast<uint8_t>(present);
  }
};

/// The text stays in the table, where a null is empty.
struct CopySpansKernel {
  ChosenEntries chosen;
  const uint32_t* offsets;
  const uint8_t* text;
  uint32_t* begins;
  uint32_t* ends;

  [[gnu::always_inline]] void Prefetch(uint32_t leaf) const { FetchAhead(offsets + chosen[leaf]); }
  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const uint32_t entry = chosen[leaf];
    const uint32_t begin = offsets[entry];
    ends[leaf] = offsets[entry + (chosen.Has(leaf) ? 1 : 0)];
    begins[leaf] = begin;
#ifndef __CUDA_ARCH__
    FetchAhead(text + begin);  // For the node that reads it next.
#endif
  }
};

/// One column of a table, at the rows that a JoinRowsOp found.
struct JoinedOp : ShapingOperator {
  static constexpr std::string_view kName = "joined";
  using SingleKernels = KernelList<CopyNumbersKernel<uint8_t>, CopyNumbersKernel<uint16_t>, CopyNumbersKernel<uint32_t>,
                                   CopyNumbersKernel<uint64_t>, CopyCodesKernel, CopyValidityKernel, CopySpansKernel>;

  JoinedOp(const Params& params, Constants& constants);

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    const Selection rows{run.column.leaves.template As<uint32_t>(), run.column.rows};
    run.column = whole.column;
    SelectRows(run.executor, run.column, rows);
    run.executor.Then([this, run] {
      whole.dictionary != nullptr ? CopyCodes(run.executor, run.column.leaves) : Copy(run.executor, run.column.leaves);
      if (run.column.weighted) Copy(run.executor, run.column.weights);
    });
  }

  template <Executor E>
  void CopyCodes(E& executor, Leaves& leaves) const {
    // A small request must not pay for the ids of a large dictionary.
    constexpr uint32_t kEntriesPerLeaf = 16;
    const uint32_t count = leaves.count;
    auto* indices = Scratch<uint32_t>(executor, count);
    executor.ForEach(count, CopyCodesKernel{{leaves.indices, leaves.entry_count - 1}, leaves.As<uint16_t>(), indices});
    leaves = whole.entries;
    leaves.count = count;
    leaves.indices = indices;
    leaves.dictionary = whole.dictionary;
    leaves.repays_dictionary = count > leaves.entry_count / kEntriesPerLeaf;
  }

  /// Readers of a selection would each wait for memory at every leaf, and are not vectorised.
  template <Executor E>
  static void Copy(E& executor, Leaves& leaves) {
    const uint32_t count = leaves.count;
    const ChosenEntries chosen{leaves.indices, leaves.entry_count - 1};
    const uint32_t size_bytes = SizeOf(leaves.type);
    if (leaves.type == LeafType::kNull) {
      leaves = {.count = count, .entry_count = count};
    } else if (leaves.type == LeafType::kText) {
      const CopySpansKernel kernel{chosen, leaves.begins, leaves.data, Scratch<uint32_t>(executor, count),
                                   Scratch<uint32_t>(executor, count)};
      executor.ForEach(count, kernel);
      leaves = SpansOf(leaves, kernel.begins, kernel.ends, count);
    } else {
      const CopyValidityKernel kernel{chosen, leaves.validity, count, Scratch<uint8_t>(executor, (count + 7) / 8)};
      executor.ForEach((count + 7) / 8, kernel);
      const void* numbers = size_bytes == 1   ? CopyNumbers<uint8_t>(executor, chosen, leaves)
                            : size_bytes == 2 ? CopyNumbers<uint16_t>(executor, chosen, leaves)
                            : size_bytes == 4 ? CopyNumbers<uint32_t>(executor, chosen, leaves)
                                              : CopyNumbers<uint64_t>(executor, chosen, leaves);
      leaves = NumberLeaves(leaves.type, numbers, count);
      leaves.validity = {kernel.bits};
    }
  }

  template <class T, Executor E>
  static const void* CopyNumbers(E& executor, ChosenEntries chosen, const Leaves& leaves) {
    auto* numbers = Scratch<T>(executor, leaves.count);
    executor.ForEach(leaves.count, CopyNumbersKernel<T>{chosen, leaves.As<T>(), numbers});
    return numbers;
  }

  WholeColumnView whole;
  /// What errors about its values call it.
  std::string subject;
};

}  // namespace serrate
