// Lists of at most one level, in loops that the compiler vectorises.
#include <algorithm>
#include <numeric>

#include "ops/avx2.h"

#ifdef SERRATE_HAS_AVX2

namespace serrate {

SERRATE_AVX2 bool RunAvx2Twin(uint32_t count, const RebaseKernel& kernel) {
  if (kernel.inner.offsets != nullptr) return false;
  uint32_t* __restrict ends = kernel.ends;
  if (kernel.outer.offsets == nullptr) {
    std::iota(ends, ends + count, kernel.base + 1);
    return true;
  }
  const uint32_t* offsets = kernel.outer.offsets + kernel.first_list;
  const uint32_t shift = kernel.base - offsets[0];
  for (size_t at = 0; at < count; ++at) ends[at] = offsets[at + 1] + shift;
  return true;
}

SERRATE_AVX2 bool RunAvx2Twin(uint32_t count, const LengthsKernel& kernel) {
  if (kernel.inner.offsets != nullptr) return false;
  uint32_t* __restrict lengths = kernel.lengths;
  if (kernel.outer.offsets == nullptr) {
    std::fill_n(lengths, count, 1);
    return true;
  }
  const uint32_t* offsets = kernel.outer.offsets + kernel.first_list;
  for (size_t at = 0; at < count; ++at) lengths[at] = offsets[at + 1] - offsets[at];
  return true;
}

}  // namespace serrate

#endif
