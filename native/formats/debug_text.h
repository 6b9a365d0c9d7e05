#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "formats/arrow/packed_rows.h"
#include "formats/records/batch_field.h"

namespace serrate {

/// One feature of a finished batch, whose arrays it borrows.
struct DebugFeature {
  BatchField field;
  /// For weighted ids, one for each value.
  std::span<const float> weights;
  /// For a sequence, the count of steps in each row.
  std::span<const int32_t> steps;
  /// The count of ids in each step. Where it is empty, a step has the field's width.
  std::span<const int32_t> step_lengths;
  std::string step_delimiter;
};

/// Each row as TorchEasyRec dumps it, in a utf8 array: `tags:7,8 | price:1.5 | history:4;6`.
UnpackedArray DebugText(std::span<const DebugFeature> features, uint32_t rows);

}  // namespace serrate
