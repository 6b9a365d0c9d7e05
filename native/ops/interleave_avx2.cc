#include <algorithm>

#include "ops/avx2.h"

#ifdef SERRATE_HAS_AVX2

#include <immintrin.h>

namespace serrate {
namespace {

/// Four columns of the rows [row, row + 8).
SERRATE_AVX2 inline void TransposeTile(const InterleaveKernel::Source* sources, size_t row, float* to, size_t width) {
  const __m256 a = _mm256_loadu_ps(sources[0].numbers + row);
  const __m256 b = _mm256_loadu_ps(sources[1].numbers + row);
  const __m256 c = _mm256_loadu_ps(sources[2].numbers + row);
  const __m256 d = _mm256_loadu_ps(sources[3].numbers + row);
  const __m256 low_ab = _mm256_unpacklo_ps(a, b);
  const __m256 low_cd = _mm256_unpacklo_ps(c, d);
  const __m256 high_ab = _mm256_unpackhi_ps(a, b);
  const __m256 high_cd = _mm256_unpackhi_ps(c, d);
  _mm256_storeu2_m128(to + 4 * width, to, _mm256_shuffle_ps(low_ab, low_cd, 0x44));
  _mm256_storeu2_m128(to + 5 * width, to + width, _mm256_shuffle_ps(low_ab, low_cd, 0xEE));
  _mm256_storeu2_m128(to + 6 * width, to + 2 * width, _mm256_shuffle_ps(high_ab, high_cd, 0x44));
  _mm256_storeu2_m128(to + 7 * width, to + 3 * width, _mm256_shuffle_ps(high_ab, high_cd, 0xEE));
}

SERRATE_AVX2 void Transpose(uint32_t count, const InterleaveKernel& shared) {
  const InterleaveKernel kernel = shared;
  const size_t width = kernel.row_width;
  uint32_t row = 0;
  for (; row + 8 <= count; row += 8) {
    // The last tile overlaps the one before it.
    for (size_t next = 0; next < width; next += 4) {
      const size_t column = std::min(next, width - 4);
      TransposeTile(kernel.sources + column, row, kernel.matrix + row * width + column, width);
    }
  }
  for (; row < count; ++row) kernel(row);
}

}  // namespace

bool RunAvx2Twin(uint32_t count, const InterleaveKernel& kernel) {
  if (kernel.source_count != kernel.row_width || kernel.row_width < 4) return false;
  Transpose(count, kernel);
  return true;
}

}  // namespace serrate

#endif
