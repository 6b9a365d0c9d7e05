#pragma once

#include <cstdint>
#include <vector>

#include "table/key_column.h"

namespace serrate {

/// The column's keys in ascending order: of their bytes, of their values as IntegersOf gave them, or as floats.
std::vector<uint32_t> SortByBytes(const KeyColumn& column, uint32_t threads);
std::vector<uint32_t> SortByIntegers(const KeyColumn& column, const std::vector<Int128>& integers, uint32_t threads);
std::vector<uint32_t> SortByFloats(const KeyColumn& column, uint32_t threads);

}  // namespace serrate
