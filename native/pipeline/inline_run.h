#pragma once

#include <cstdint>
#include <span>

#include "formats/arrow/arrow_array.h"
#include "pipeline/engine.h"

namespace serrate {

/// Encodes record batches as one batch, on the calling thread. A bad row throws, unless it is to be skipped.
MeasuredBatch EncodeInline(const Engine& engine, std::span<const ArrowBatch> batches, uint32_t block_rows,
                           bool skips_bad_rows, const DrawKey& draw_key, Destination destination);

}  // namespace serrate
