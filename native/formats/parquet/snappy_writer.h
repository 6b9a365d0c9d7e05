#pragma once

#include <cstdint>
#include <span>

namespace serrate::parquet::writing {

constexpr size_t MostSnappyBytes(size_t size_bytes) { return 32 + size_bytes + size_bytes / 6; }

/// Compresses fewer than 2^32 bytes into Snappy's raw format, and gives the end. `to` has room for MostSnappyBytes.
uint8_t* PutSnappy(std::span<const uint8_t> bytes, uint8_t* to);

}  // namespace serrate::parquet::writing
