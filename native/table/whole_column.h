#pragma once

#include <cstdint>

#include "core/instruction_set.h"
#include "table/table.h"

namespace serrate {

/// A column of every block, as one array of a type that holds them all. With `reads_numbers`, text becomes float64 if
/// that changes no value's number.
Array WholeColumn(const Table& table, uint32_t column, bool reads_numbers, InstructionSet instruction_set);

}  // namespace serrate
