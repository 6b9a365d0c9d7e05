#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formats/records/batch_field.h"

namespace serrate {

/// A feature's place in a vector. Integers are ids, which choose a position, and floats fill the positions in order.
struct VectorPart {
  BatchField field;
  uint64_t size = 0;
  /// Empty, or one for each of the field's values.
  std::span<const float> weights;
};

/// Some rows of a batch as SageMaker's RecordIO-protobuf, each a sparse vector of its parts side by side.
struct SparseVectors {
  std::vector<VectorPart> parts;
  std::optional<BatchField> label;
  uint32_t first_row = 0;
  uint32_t end_row = 0;
};

/// Returns how many bytes it wrote.
size_t WriteRecords(const SparseVectors& vectors, std::span<uint8_t> buffer);

}  // namespace serrate
