#pragma once

#include <cstdint>

#include "core/executor.h"
#include "ops/parse.h"

namespace serrate {

/// Which leaves have no tokens at all.
enum class Tokenless : uint8_t { kNone, kMissingKeys, kMissingNumbers };

/// How a leaf is cut into tokens. A number is one token, and so is any text where the separator is empty.
struct SplitRule {
  Leaves leaves;
  Bytes separator;
  Tokenless tokenless;

  SERRATE_HOST_DEVICE bool HasTokens(const Value& value) const {
    if (value.kind == Value::kMissing) return tokenless == Tokenless::kNone;
    return tokenless != Tokenless::kMissingNumbers || value.kind != Value::kText || !SpellsMissing(value.text);
  }

  /// Where the next separator starts, from `at` on; the size of the text where there is none.
  SERRATE_HOST_DEVICE uint32_t NextSeparator(Bytes text, uint32_t at) const {
    if (separator.size == 0) return text.size;
    for (; at + separator.size <= text.size; ++at) {
      if (text.data[at] != separator.data[0]) continue;
      if (separator.size == 1 || Bytes{text.data + at, separator.size} == separator) return at;
    }
    return text.size;
  }
};

struct CountTokensKernel {
  SplitRule rule;
  uint32_t* counts;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const Value value = ValueAt(rule.leaves, leaf);
    uint32_t count = rule.HasTokens(value) ? 1 : 0;
    if (count > 0 && value.kind == Value::kText) {
      for (uint32_t at = rule.NextSeparator(value.text, 0); at < value.text.size; ++count) {
        at = rule.NextSeparator(value.text, at + rule.separator.size);
      }
    }
    counts[leaf] = count;
  }
};

struct FillTokensKernel {
  SplitRule rule;
  const uint32_t* offsets;
  uint32_t* begins;
  uint32_t* ends;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    const Bytes text = rule.leaves.TextAt(leaf);
    const uint32_t base = text.size == 0 ? rule.leaves.first_byte : static_cast<uint32_t>(text.data - rule.leaves.data);
    uint32_t at = 0;
    for (uint32_t token = offsets[leaf]; token < offsets[leaf + 1]; ++token) {
      const uint32_t end = rule.NextSeparator(text, at);
      begins[token] = base + at;
      ends[token] = base + end;
      at = end + rule.separator.size;
    }
  }
};

struct FillEntriesKernel {
  Leaves leaves;
  const uint32_t* offsets;
  uint32_t* indices;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    if (offsets[leaf] < offsets[leaf + 1]) indices[offsets[leaf]] = leaves.EntryOf(leaf);
  }
};

struct ComposeOffsetsKernel {
  const uint32_t* outer;
  const uint32_t* inner;
  uint32_t* composed;

  SERRATE_HOST_DEVICE void operator()(uint32_t index) const { composed[index] = inner[outer[index]]; }
};

/// Other spans of the bytes that `text` borrows.
inline Leaves SpansOf(const Leaves& text, const uint32_t* begins, const uint32_t* ends, uint32_t count) {
  return {.type = LeafType::kText,
          .decimal = text.decimal,
          .count = count,
          .entry_count = count,
          .data = text.data,
          .begins = begins,
          .ends = ends,
          .first_byte = text.first_byte,
          .end_byte = text.end_byte};
}

/// Replaces each leaf by its tokens, in a step, and returns the level that groups them.
template <Executor E>
Level SplitLeaves(E& executor, Leaves& leaves, Bytes separator, Tokenless tokenless) {
  const SplitRule rule{leaves, separator, tokenless};
  const uint32_t count = leaves.count;
  auto* offsets = Scratch<uint32_t>(executor, count + 1);
  executor.ForEach(count, CountTokensKernel{rule, offsets});
  ScanItems(executor, offsets, count, [&executor, &leaves, rule, count, offsets](uint32_t tokens) {
    if (leaves.type == LeafType::kText) {
      auto* begins = Scratch<uint32_t>(executor, tokens);
      auto* ends = Scratch<uint32_t>(executor, tokens);
      executor.ForEach(count, FillTokensKernel{rule, offsets, begins, ends});
      leaves = SpansOf(leaves, begins, ends, tokens);
    } else {
      auto* indices = Scratch<uint32_t>(executor, tokens);
      executor.ForEach(count, FillEntriesKernel{leaves, offsets, indices});
      leaves.indices = indices;
      leaves.count = tokens;
    }
  });
  return {.offsets = offsets, .count = count};
}

/// Splits the leaves into a new innermost level, where a missing leaf is an empty list.
template <Executor E>
void SplitDeeper(E& executor, Column& column, Bytes separator, bool is_numeric) {
  const Tokenless tokenless = is_numeric ? Tokenless::kMissingNumbers : Tokenless::kMissingKeys;
  column.levels[column.depth] = SplitLeaves(executor, column.leaves, separator, tokenless);
  ++column.depth;
}

/// Splits the leaves, leaving the tokens in the lists that held them. A missing leaf stays one missing value.
template <Executor E>
void SplitInPlace(E& executor, Column& column, Bytes separator) {
  const Level tokens = SplitLeaves(executor, column.leaves, separator, Tokenless::kNone);
  Level& level = column.levels[column.depth - 1];
  auto* offsets = Scratch<uint32_t>(executor, level.count + 1);
  executor.ForEach(level.count + 1, ComposeOffsetsKernel{level.offsets, tokens.offsets, offsets});
  level.offsets = offsets;
}

}  // namespace serrate
