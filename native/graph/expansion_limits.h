#pragma once

#include <cstdint>

#include "graph/layout.h"

namespace serrate {

/// Throws where the input rows, expanded to that many rows and item rows, are sure to pass int32 offsets. Drawn items
/// are taken to be as short as the table's shortest, so the layout has the last word.
void CheckExpansionFits(const Plan& plan, const Pieces& input, uint32_t input_rows, uint64_t rows, uint64_t item_rows);

}  // namespace serrate
