#pragma once

#include <cstdint>
#include <span>

#include "formats/parquet/format.h"

namespace serrate::parquet {

/// Fills exactly `to`, or throws. Both must be followed by a GrowingBuffer's slack.
void Decompress(Codec codec, std::span<const uint8_t> from, std::span<uint8_t> to);

}  // namespace serrate::parquet
