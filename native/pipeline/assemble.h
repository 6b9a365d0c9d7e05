#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/executor.h"
#include "ops/interleave.h"
#include "ops/pieces.h"
#include "pipeline/layout.h"

namespace serrate {

/// The length of each of some lists of `outer`, in the items of `inner`.
struct LengthsKernel {
  Level outer;
  Level inner;
  uint32_t first_list;
  uint32_t* lengths;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    lengths[at] = inner.At(outer.At(first_list + at + 1)) - inner.At(outer.At(first_list + at));
  }
};

struct UnitWeightsKernel {
  float* weights;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const { weights[at] = 1; }
};

/// Writes a measured batch into a buffer of the executor's. Nothing else writes that layout.
template <Executor E>
class Assembler {
 public:
  Assembler(E& executor, const MeasuredBatch& batch, uint8_t* buffer)
      : executor_(executor), batch_(batch), features_(batch.layout.features), buffer_(buffer) {}

  void Run(const Plan& plan) {
    if (features_.offsets.is_present) executor_.Zero(At<uint32_t>(features_.offsets), sizeof(uint32_t));
    for (size_t output = 0; output < plan.outputs.size(); ++output) {
      const OutputPlan& own = plan.outputs[output];
      const OutputArrays& arrays = batch_.layout.outputs[output];
      const std::span<const Piece> pieces = batch_.PiecesOf(output);
      if (arrays.values.is_present) {
        auto* to = At<uint8_t>(arrays.values);
        for (const Piece& piece : pieces) to = CopyItems(executor_, to, piece.column->leaves, piece.items, own.width);
      }
      if (own.role == Role::kSparse) WriteJagged(pieces);
      if (arrays.steps.is_present) WriteLengths(pieces, 0, At<uint32_t>(arrays.steps));
      if (arrays.step_lengths.is_present) WriteLengths(pieces, 1, At<uint32_t>(arrays.step_lengths));
    }
    WriteDense(plan);
    executor_.Flush();
  }

 private:
  template <class T>
  T* At(const ArrayPlace& place) const {
    return reinterpret_cast<T*>(buffer_ + place.offset_bytes);
  }

  void WriteDense(const Plan& plan) {
    auto* to = At<float>(features_.dense);
    for (size_t slice = 0; slice < batch_.slices.size() && features_.dense_width > 0; ++slice) {
      const ItemRange rows{batch_.slices[slice].begin, batch_.slices[slice].end};
      std::vector<InterleaveKernel::Source>& sources = dense_sources_.emplace_back();
      for (size_t output = 0; output < plan.outputs.size(); ++output) {
        const OutputPlan& own = plan.outputs[output];
        if (own.role != Role::kDense || own.is_sequence) continue;
        const Leaves& leaves = batch_.PiecesOf(output)[slice].column->leaves;
        sources.push_back({leaves.As<float>() + size_t{rows.begin} * own.width, own.width});
      }
      executor_.Defer(rows.size(), InterleaveKernel{Place(executor_, sources.data(), sources.size()),
                                                    static_cast<uint32_t>(sources.size()), features_.dense_width, to});
      to += size_t{rows.size()} * features_.dense_width;
    }
  }

  void WriteJagged(std::span<const Piece> pieces) {
    for (const Piece& piece : pieces) {
      const Column& column = *piece.column;
      if (features_.lengths.is_present) {
        const auto [outer, inner] = column.levels;
        const uint32_t first = piece.rows.begin;
        executor_.Defer(piece.rows.size(),
                        LengthsKernel{outer, inner, first, At<uint32_t>(features_.lengths) + slots_});
        executor_.Defer(piece.rows.size(),
                        RebaseKernel{outer, inner, first, ids_, At<uint32_t>(features_.offsets) + slots_ + 1});
      }
      if (features_.weights.is_present && column.weighted) {
        CopyItems(executor_, At<uint8_t>(features_.weights) + ids_ * sizeof(float), column.weights, piece.items, 1);
      } else if (features_.weights.is_present) {
        executor_.Defer(piece.items.size(), UnitWeightsKernel{At<float>(features_.weights) + ids_});
      }
      slots_ += piece.rows.size();
      ids_ += piece.items.size();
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
  const FeatureArrays& features_;
  uint8_t* buffer_;
  /// Deferred kernels may borrow these.
  std::vector<std::vector<InterleaveKernel::Source>> dense_sources_;
  /// How much of each shared array is written.
  uint32_t slots_ = 0;
  uint32_t ids_ = 0;
};

}  // namespace serrate
