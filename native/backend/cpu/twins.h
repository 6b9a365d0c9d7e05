#pragma once

#include <cstdint>

#include "core/instruction_set.h"
#include "ops/ids.h"
#include "ops/interleave.h"
#include "ops/numbers.h"
#include "ops/split.h"

namespace serrate {

#ifdef SERRATE_HAS_AVX2

/// Tuned twins of the measured hot kernels. Each gives the bytes that the shared kernel would, and hands it every
/// unusual leaf. One that returns false has done nothing.
bool RunAvx2Twin(uint32_t count, const LookupKernel& kernel);
bool RunAvx2Twin(uint32_t count, const NumberKernel& kernel);
bool RunAvx2Twin(uint32_t count, const InterleaveKernel& kernel);
bool RunAvx2Twin(uint32_t count, const CountTokensKernel& kernel);
bool RunAvx2Twin(uint32_t count, const FillTokensKernel& kernel);

#endif

}  // namespace serrate
