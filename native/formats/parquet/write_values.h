#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/parquet/write_levels.h"
#include "formats/parquet/write_schema.h"

namespace serrate::parquet::writing {

/// The values of a leaf column that are not null, in its physical type: bools, the bits of numbers, or byte arrays.
using Values = std::variant<std::span<const uint8_t>, std::span<const uint32_t>, std::span<const uint64_t>,
                            std::span<const std::string_view>>;

/// Holds the values that cannot be used where they lie.
struct ValueScratch {
  std::vector<uint8_t> bytes;
  std::vector<uint32_t> words;
  std::vector<uint64_t> long_words;
  std::vector<std::string_view> views;
};

/// Throws for a value that its Parquet type cannot hold.
Values PhysicalValues(const LeafColumn& leaf, const Levels& levels, ValueScratch& scratch);

}  // namespace serrate::parquet::writing
