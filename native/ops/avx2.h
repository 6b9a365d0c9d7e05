#pragma once

#include <cstdint>

#include "core/instruction_set.h"
#include "ops/gather.h"
#include "ops/interleave.h"
#include "ops/numbers.h"
#include "ops/split.h"
#include "ops/vocabulary_ids.h"

namespace serrate {

/// How far ahead a kernel that reads at random is asked to prefetch: enough to cover a miss to memory.
constexpr uint32_t kPrefetchRows = 160;

#ifdef SERRATE_HAS_AVX2

/// Tuned twins of the measured hot kernels. Each gives the bytes that the shared kernel would, and hands it every
/// unusual leaf. One that returns false has done nothing.
bool RunAvx2Twin(uint32_t count, const LookupKernel& kernel);
bool RunAvx2Twin(uint32_t count, const NumberKernel& kernel);
bool RunAvx2Twin(uint32_t count, const CheckNumbersKernel& kernel);
bool RunAvx2Twin(uint32_t count, const InterleaveKernel& kernel);
bool RunAvx2Twin(uint32_t count, const CountTokensKernel& kernel);
bool RunAvx2Twin(uint32_t count, const FillTokensKernel& kernel);
SERRATE_AVX2 bool RunAvx2Twin(uint32_t count, const GatherRunsKernel& kernel);
SERRATE_AVX2 bool RunAvx2Twin(uint32_t count, const RebaseKernel& kernel);
SERRATE_AVX2 bool RunAvx2Twin(uint32_t count, const LengthsKernel& kernel);
bool RunAvx512Twin(uint32_t count, const LookupKernel& kernel);
bool RunAvx512Twin(uint32_t count, const NumberKernel& kernel);
bool RunAvx512Twin(uint32_t count, const CheckNumbersKernel& kernel);

#endif

}  // namespace serrate
