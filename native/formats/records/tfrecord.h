#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/instruction_set.h"
#include "formats/records/batch_field.h"

namespace serrate {

/// Some rows of a batch as TFRecords of one `Example` each.
struct Examples {
  std::vector<BatchField> fields;
  uint32_t first_row = 0;
  uint32_t end_row = 0;
  /// At least 1. The last record may have fewer.
  uint32_t record_rows = 1;
  InstructionSet instruction_set = InstructionSet::kPortable;
};

/// Returns how many bytes it wrote.
size_t WriteRecords(const Examples& examples, std::span<uint8_t> buffer);

}  // namespace serrate
