#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/executor.h"
#include "ops/key_rule.h"
#include "ops/operator.h"

namespace serrate {

/// One row may not fill the memory of the machine.
constexpr uint64_t kMaxCombinations = uint64_t{1} << 20;

struct CrossPart {
  Level values;
  Leaves leaves;
  uint32_t input;
};

/// The keys of a cross: for each part, its length, a colon and its bytes.
struct CrossRule {
  const CrossPart* parts;
  uint32_t part_count;
  KeyRule key_rule;
  /// Reports rows.
  Faults faults;

  SERRATE_HOST_DEVICE uint32_t Combinations(uint32_t row) const {
    uint64_t product = 1;
    for (uint32_t p = 0; p < part_count; ++p) {
      product *= parts[p].values.At(row + 1) - parts[p].values.At(row);
      if (product > kMaxCombinations) product = kMaxCombinations + 1;
    }
    if (product <= kMaxCombinations) return static_cast<uint32_t>(product);
    faults.Raise(row, Outcome::kRefused, IntegerValue({kMaxCombinations}));
    return 0;
  }

  /// Writes one combination's key, unless `to` is null, and returns its size: 0 where a part is missing.
  SERRATE_HOST_DEVICE uint32_t Write(uint32_t row, uint32_t combination, uint32_t combinations, uint8_t* to) const {
    uint64_t size = 0;
    bool is_whole = true;
    for (uint32_t p = 0; p < part_count; ++p) {
      const CrossPart& part = parts[p];
      const uint32_t values = part.values.At(row + 1) - part.values.At(row);
      combinations /= values;
      const uint32_t leaf = part.values.At(row) + combination / combinations % values;
      KeyBuffer key_buffer;
      Bytes key;
      const Outcome outcome = key_rule.ReadFilled(part.leaves, leaf, key_buffer, key);
      if (outcome != Outcome::kOk && outcome != Outcome::kMissing) {
        Faults part_faults = faults;
        part_faults.input = part.input;
        part_faults.Raise(row, outcome, ValueAt(part.leaves, leaf));
      }
      is_whole = is_whole && outcome == Outcome::kOk;
      KeyBuffer length_buffer;
      const Bytes length = FormatInteger({key.size}, length_buffer);
      if (to != nullptr) {
        memcpy(to + size, length.data, length.size);
        to[size + length.size] = ':';
        if (key.size > 0) memcpy(to + size + length.size + 1, key.data, key.size);
      }
      size += length.size + 1 + key.size;
    }
    return is_whole ? static_cast<uint32_t>(size < UINT32_MAX ? size : UINT32_MAX) : 0;
  }
};

struct CountCombinationsKernel {
  CrossRule rule;
  uint32_t* counts;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const { counts[row] = rule.Combinations(row); }
};

/// With no `bytes`, puts each key's size in `key_offsets`. With them, writes each key at its offset.
struct CrossKeysKernel {
  CrossRule rule;
  const uint32_t* row_offsets;
  uint32_t* key_offsets;
  uint8_t* bytes;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    const uint32_t first = row_offsets[row];
    const uint32_t combinations = row_offsets[row + 1] - first;
    for (uint32_t i = 0; i < combinations; ++i) {
      if (bytes == nullptr) {
        key_offsets[first + i] = rule.Write(row, i, combinations, nullptr);
      } else if (key_offsets[first + i] < key_offsets[first + i + 1]) {
        rule.Write(row, i, combinations, bytes + key_offsets[first + i]);
      }
    }
  }
};

/// A text column of every combination of its inputs' keys.
struct CrossOp : ShapingOperator {
  static constexpr std::string_view kName = "cross";
  using SingleKernels = KernelList<CountCombinationsKernel, CrossKeysKernel>;

  CrossOp(const Params& params, Constants& constants) : key_rule(ReadKeyRule(params["keys"], constants)) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    E& executor = run.executor;
    Column& column = run.column = {.rows = run.column.rows};
    std::vector<CrossPart> parts;
    for (const uint32_t input : run.inputs) {
      const Column& part = run.values[input];
      parts.push_back({part.depth == 0 ? Level{} : part.levels[0], part.leaves, run.origins[input]});
    }
    const CrossRule rule{Place(executor, parts.data(), parts.size()), static_cast<uint32_t>(parts.size()), key_rule,
                         run.faults};
    const uint32_t rows = column.rows;
    auto* row_offsets = Scratch<uint32_t>(executor, rows + 1);
    // Parts of one value each give one key a row.
    const auto holds_lists = [](const CrossPart& part) { return part.values.offsets != nullptr; };
    if (std::any_of(parts.begin(), parts.end(), holds_lists)) column.levels[column.depth++] = Level{row_offsets, rows};
    executor.ForEach(rows, CountCombinationsKernel{rule, row_offsets});
    ScanItems(executor, row_offsets, rows, [=, &executor, &column](uint32_t keys) {
      auto* key_offsets = Scratch<uint32_t>(executor, keys + 1);
      executor.ForEach(rows, CrossKeysKernel{rule, row_offsets, key_offsets, nullptr});
      ScanItems(executor, key_offsets, keys, [=, &executor, &column](uint32_t size_bytes) {
        auto* bytes = Scratch<uint8_t>(executor, size_bytes);
        executor.ForEach(rows, CrossKeysKernel{rule, row_offsets, key_offsets, bytes});
        column.leaves = Leaves{.type = LeafType::kText,
                               .count = keys,
                               .entry_count = keys,
                               .data = bytes,
                               .begins = key_offsets,
                               .ends = key_offsets + 1,
                               .end_byte = size_bytes};
      });
    });
  }

  static std::string Describe(const Fault& fault, const std::string& name) {
    if (fault.outcome != Outcome::kRefused) return DescribeValue(fault);
    return "the cross " + Quoted(name) + " has over " + Show(fault.value) +
           " combinations in this row. Shorten its columns.";
  }

  KeyRule key_rule;
};

}  // namespace serrate
