#pragma once

#include <cstdint>

#include "sampling/draws.h"

namespace serrate {

/// Points each flagged row at the row that encodes null. A flag depends only on the row's place, so features that
/// are gathered apart still share it.
struct MaskKernel {
  Selection rows;
  uint32_t null_row;
  RandomKey key;
  double probability;
  double negative_probability;
  /// As in Draws.
  uint32_t first_negative;
  uint32_t target_stride;
  const uint32_t* target_rows;
  uint32_t* masked;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const bool is_negative = target_stride == 0 ? at >= first_negative : at % target_stride != 0;
    const uint32_t owner = target_stride == 0 || is_negative ? at : target_rows[at / target_stride];
    const double chance = static_cast<double>(key[is_negative ? 1 : 0][owner].bits >> 11) * 0x1p-53;
    masked[at] = chance < (is_negative ? negative_probability : probability) ? null_row : rows[at];
  }
};

/// `rows` is the origins or the items of `draws`. Only the items come in runs of a target.
template <Executor E>
Selection Masked(const DrawContext<E>& context, const Draws& draws, Selection rows, uint32_t null_row,
                 uint32_t target_stride) {
  auto* masked = context.arena.template Allocate<uint32_t>(rows.count);
  context.executor.ForEach(rows.count,
                           MaskKernel{rows, null_row, context.draw_key.KeyFor(DrawKey::kMasks),
                                      context.sampling.mask_probability, context.sampling.negative_mask_probability,
                                      draws.first_negative, target_stride, draws.target_rows, masked});
  return {masked, rows.count};
}

}  // namespace serrate
