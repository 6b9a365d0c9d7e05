#include "ops/avx2.h"

#ifdef SERRATE_HAS_AVX2

#include <immintrin.h>

namespace serrate {
namespace {

constexpr size_t kVectorBytes = sizeof(__m256i);
/// Beyond this, the library's copy is faster.
constexpr size_t kLongRunBytes = 512;

}  // namespace

// Runs are copied in order and in whole vectors, so each overwrites what the last one spilt.
SERRATE_AVX2 bool RunAvx2Twin(uint32_t count, const GatherRunsKernel& shared) {
  const GatherRunsKernel kernel = shared;
  const size_t to_bytes = kernel.to_runs.At(count) * kernel.item_bytes;
  for (uint32_t at = 0; at < count; ++at) {
    if (at + kPrefetchRows < count) kernel.Prefetch(at + kPrefetchRows);
    const size_t source = kernel.starts[at] * kernel.item_bytes;
    const size_t target = kernel.to_runs.At(at) * kernel.item_bytes;
    const size_t size_bytes = kernel.to_runs.At(at + 1) * kernel.item_bytes - target;
    const size_t reach_bytes = size_bytes + kVectorBytes;
    if (size_bytes > kLongRunBytes || source + reach_bytes > kernel.from_bytes || target + reach_bytes > to_bytes) {
      kernel(at);
      continue;
    }
    size_t done = 0;
    do {
      const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(kernel.from + source + done));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(kernel.to + target + done), bytes);
      done += kVectorBytes;
    } while (done < size_bytes);
  }
  return true;
}

}  // namespace serrate

#endif
