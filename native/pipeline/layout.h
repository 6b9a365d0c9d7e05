#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/chunk.h"
#include "ops/pieces.h"
#include "pipeline/plan.h"

namespace serrate {

/// Where one array lies in a batch's buffer.
struct ArrayPlace {
  bool is_present = false;
  uint64_t offset_bytes = 0;
  uint64_t count = 0;
};

/// The arrays that all features share.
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
  FeatureArrays features;
  std::vector<OutputArrays> outputs;
};

/// A batch that has been measured, and only waits for a buffer.
struct MeasuredBatch {
  /// They keep the pieces alive.
  std::vector<Slice> slices;
  /// Output by output; each has one for each slice.
  std::vector<Piece> pieces;
  Layout layout;

  std::span<const Piece> PiecesOf(size_t output) const {
    return std::span(pieces).subspan(output * slices.size(), slices.size());
  }
};

/// The unmeasured pieces of some slices, output by output.
std::vector<Piece> PiecesOf(std::span<const Slice> slices, size_t outputs);

/// Throws where the batch is too large for int32 offsets.
Layout LayOut(const Plan& plan, const MeasuredBatch& batch);

}  // namespace serrate
