#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "core/chunk.h"
#include "graph/plan.h"
#include "ops/gather.h"

namespace serrate {

/// Where one array lies in a batch's buffer.
struct ArrayPlace {
  bool is_present = false;
  uint64_t offset_bytes = 0;
  uint64_t count = 0;
};

/// The arrays that the features of a group share.
struct FeatureArrays {
  uint32_t rows = 0;
  uint32_t dense_width = 0;
  ArrayPlace dense;
  ArrayPlace ids;
  ArrayPlace weights;
  /// Left out where every row of every feature has one id, as they can then be made on demand.
  ArrayPlace lengths;
  ArrayPlace offsets;
};

/// The arrays of one output.
struct OutputArrays {
  /// For a sparse feature, its part of the shared ids. Absent for a dense feature that is no sequence.
  ArrayPlace values;
  /// For kept text, the size of each cell.
  ArrayPlace steps;
  ArrayPlace step_lengths;
};

/// A batch is one buffer with its arrays at these places.
struct Layout {
  uint64_t size_bytes = 0;
  uint32_t input_rows = 0;
  /// As in Draws.
  bool is_scarce = false;
  std::array<FeatureArrays, kGroups> groups;
  std::vector<OutputArrays> outputs;
};

/// What the pieces of a sampled batch point to.
struct SampledStore {
  explicit SampledStore(std::shared_ptr<Memory> memory) : arena(std::move(memory)) {}

  Arena arena;
  std::deque<Column> columns;
  std::deque<Picks> picks;
};

/// A batch that, once measured, only waits for a buffer.
struct MeasuredBatch {
  MeasuredBatch(std::vector<Slice> input, size_t outputs);

  void DropPieces();

  /// They keep the pieces alive.
  std::vector<Slice> slices;
  std::unique_ptr<SampledStore> store;
  Pieces pieces;
  uint32_t input_rows = 0;
  std::array<uint32_t, kGroups> group_rows = {};
  bool is_scarce = false;
  Layout layout;
  /// From a GPU: the batch itself, on the device or in page-locked memory. Its pieces have then been dropped.
  std::shared_ptr<Slab> buffer;
};

/// The unmeasured pieces of some slices.
Pieces PiecesOf(std::span<const Slice> slices, size_t outputs);

/// Throws where the batch is too large for int32 offsets.
Layout LayOut(const Plan& plan, const MeasuredBatch& batch);

}  // namespace serrate
