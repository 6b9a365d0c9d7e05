#include "pipeline/row_masks.h"

#include <algorithm>
#include <numeric>

namespace serrate {

std::vector<uint8_t> MaskOf(std::span<const uint32_t> kept, size_t rows) {
  std::vector<uint8_t> mask(rows);
  for (const uint32_t row : kept) mask.at(row) = 1;
  return mask;
}

std::vector<uint32_t> RenumberKept(std::span<const uint32_t> kept, size_t rows) {
  const std::vector<uint8_t> mask = MaskOf(kept, rows);
  std::vector<uint32_t> kept_before(rows);
  std::exclusive_scan(mask.begin(), mask.end(), kept_before.begin(), uint32_t{0});
  std::vector<uint32_t> numbers(kept.size());
  std::transform(kept.begin(), kept.end(), numbers.begin(), [&](uint32_t row) { return kept_before[row]; });
  return numbers;
}

uint64_t SpanOfKept(std::span<const uint8_t> mask, uint64_t kept) {
  uint64_t span = 0;
  for (; span < mask.size() && kept > 0; ++span) kept -= mask[span] == 0 ? 0 : 1;
  return span + kept;
}

std::vector<uint8_t> CombineMasks(std::span<const uint8_t> first, std::span<const uint8_t> second) {
  std::vector<uint8_t> mask(first.begin(), first.end());
  mask.resize(std::max<uint64_t>(SpanOfKept(first, second.size()), first.size()), 1);
  for (size_t row = 0, used = 0; used < second.size(); ++row) {
    if (mask[row] != 0) mask[row] = second[used++];
  }
  return mask;
}

}  // namespace serrate
