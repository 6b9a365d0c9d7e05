#pragma once

#include <cstdint>
#include <span>

#include "core/instruction_set.h"

namespace serrate {

/// Castagnoli's CRC. Every processor with AVX2 has an instruction for it.
uint32_t Crc32c(std::span<const uint8_t> bytes, InstructionSet instruction_set);

}  // namespace serrate
