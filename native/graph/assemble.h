#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/executor.h"
#include "graph/layout.h"
#include "ops/gather.h"
#include "ops/interleave.h"

namespace serrate {

struct UnitWeightsKernel {
  float* weights;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const { weights[at] = 1; }
};

/// Writes a measured batch into a buffer of the executor's, by Flush. Nothing else writes that layout.
template <Executor E>
class Assembler {
 public:
  Assembler(E& executor, const MeasuredBatch& batch, uint8_t* buffer)
      : executor_(executor), batch_(batch), buffer_(buffer) {}

  void Run(const Plan& plan) {
    for (size_t output = 0; output < plan.outputs.size(); ++output) {
      const OutputPlan& own = plan.outputs[output];
      const OutputArrays& arrays = batch_.layout.outputs[output];
      const std::span<const Piece> pieces = batch_.pieces[output];
      if (arrays.values.is_present) {
        auto* to = At<uint8_t>(arrays.values);
        for (const Piece& piece : pieces) to = WriteItems(executor_, to, piece, &Column::leaves);
      }
      if (own.role == Role::kSparse) WriteJagged(pieces, batch_.layout.groups[own.group], written_[own.group]);
      if (arrays.steps.is_present) WriteLengths(pieces, 0, At<uint32_t>(arrays.steps));
      if (arrays.step_lengths.is_present) WriteLengths(pieces, 1, At<uint32_t>(arrays.step_lengths));
    }
    for (uint32_t group = 0; group < kGroups; ++group) {
      const ArrayPlace& offsets = batch_.layout.groups[group].offsets;
      if (offsets.is_present) executor_.Zero(At<uint32_t>(offsets), sizeof(uint32_t));
      WriteDense(plan, group);
    }
  }

 private:
  /// How much of a group's shared arrays is written.
  struct Written {
    uint32_t slots = 0;
    uint32_t ids = 0;
  };

  /// The next row of a dense feature.
  struct Cursor {
    const Piece* piece;
    uint32_t rows_done = 0;

    uint32_t RowsLeft() const { return piece->rows.size() - rows_done; }
  };

  template <class T>
  T* At(const ArrayPlace& place) const {
    return reinterpret_cast<T*>(buffer_ + place.offset_bytes);
  }

  /// In runs of rows within which no feature's piece ends.
  void WriteDense(const Plan& plan, uint32_t group) {
    const FeatureArrays& features = batch_.layout.groups[group];
    std::vector<Cursor> cursors;
    for (size_t output = 0; output < plan.outputs.size(); ++output) {
      const OutputPlan& own = plan.outputs[output];
      if (own.role == Role::kDense && !own.is_sequence && own.group == group) {
        cursors.push_back({batch_.pieces[output].data()});
      }
    }
    for (uint32_t row = 0; row < features.rows && !cursors.empty();) {
      std::vector<InterleaveKernel::Source> sources;
      uint32_t rows = features.rows - row;
      for (Cursor& cursor : cursors) {
        while (cursor.RowsLeft() == 0) cursor = Cursor{cursor.piece + 1};
        const Column& column = *cursor.piece->column;
        const size_t first_row = cursor.piece->rows.begin + cursor.rows_done;
        sources.push_back({column.leaves.As<float>() + first_row * column.width, column.width});
        rows = std::min(rows, cursor.RowsLeft());
      }
      executor_.Defer(rows, InterleaveKernel{Place(executor_, sources.data(), sources.size()),
                                             static_cast<uint32_t>(sources.size()), features.dense_width,
                                             At<float>(features.dense) + size_t{row} * features.dense_width});
      for (Cursor& cursor : cursors) cursor.rows_done += rows;
      row += rows;
    }
  }

  void WriteJagged(std::span<const Piece> pieces, const FeatureArrays& features, Written& written) {
    for (const Piece& piece : pieces) {
      const Column& column = *piece.column;
      if (features.lengths.is_present) {
        const auto [outer, inner] = column.levels;
        const uint32_t first = piece.rows.begin;
        executor_.Defer(piece.rows.size(),
                        LengthsKernel{outer, inner, first, At<uint32_t>(features.lengths) + written.slots});
        executor_.Defer(piece.rows.size(), RebaseKernel{outer, inner, first, written.ids,
                                                        At<uint32_t>(features.offsets) + written.slots + 1});
      }
      if (features.weights.is_present && column.weighted) {
        WriteItems(executor_, At<uint8_t>(features.weights) + written.ids * sizeof(float), piece, &Column::weights);
      } else if (features.weights.is_present) {
        executor_.Defer(piece.items.size(), UnitWeightsKernel{At<float>(features.weights) + written.ids});
      }
      written.slots += piece.rows.size();
      written.ids += piece.items.size();
    }
  }

  void WriteLengths(std::span<const Piece> pieces, uint32_t depth, uint32_t* to) {
    for (const Piece& piece : pieces) {
      const ItemRange lists = depth == 0 ? piece.rows : piece.steps;
      executor_.Defer(lists.size(), LengthsKernel{piece.column->levels[depth], {}, lists.begin, to});
      to += lists.size();
    }
  }

  E& executor_;
  const MeasuredBatch& batch_;
  uint8_t* buffer_;
  std::array<Written, kGroups> written_ = {};
};

}  // namespace serrate
