#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/chunk.h"
#include "core/random.h"

namespace serrate {

struct Catalog;

/// What a plan does to the rows of a batch once they are encoded, with the mode resolved.
struct Sampling {
  enum Kind : uint8_t {
    kNone,  // It may still join and mask.
    kNegatives,
    kTree,
    kSequence,
    kEdges,
    kPairs,  // The caller names an input row and an item for each row.
  };
  enum class Exclude : uint8_t { kNone, kBatch, kRow, kTarget };
  enum LevelWeights : uint8_t { kUniform, kArithmetic, kReciprocal };

  Kind kind = kNone;
  std::shared_ptr<const Catalog> catalog;

  /// Negatives a batch, a target, or a side of an edge.
  uint32_t count = 0;
  uint32_t hard_count = 0;
  Exclude exclude = Exclude::kNone;
  bool excludes_positives = false;
  bool excludes_self = false;
  bool merges_groups = false;
  bool targets_every_step = false;
  /// Whether each input row is also an item row.
  bool has_input_items = false;

  /// Negatives for each level of the tree, from the root.
  std::vector<uint32_t> level_counts;
  uint32_t kept_levels = 0;
  LevelWeights level_weights = kUniform;

  double mask_probability = 0;
  double negative_mask_probability = 0;
  /// Where there are masks: one row on the host, with a column for each maskable feature.
  std::shared_ptr<const EncodedChunk> nulls;
};

/// What one batch's sampling depends on, besides its rows.
struct DrawKey {
  struct Pairs {
    std::vector<uint32_t> rows;
    std::vector<uint32_t> items;
  };

  /// With the step, the root of all its randomness.
  RandomKey key;
  uint64_t step = 0;
  std::shared_ptr<const Pairs> pairs;

  enum Use : uint8_t { kDraws, kLevels, kMasks };
  RandomKey KeyFor(Use use) const { return key[step][use]; }
};

}  // namespace serrate
