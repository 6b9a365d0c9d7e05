#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/scan.h"

namespace serrate {

/// The items in a stable order of their buckets, which are below `bucket_count`.
template <class BucketOf>
std::vector<uint32_t> CountingSort(std::span<const uint32_t> items, uint32_t bucket_count, const BucketOf& bucket_of) {
  std::vector<uint32_t> buckets(items.size());
  for (size_t at = 0; at < items.size(); ++at) buckets[at] = bucket_of(items[at]);
  std::vector<uint32_t> starts(size_t{bucket_count} + 1);
  for (const uint32_t bucket : buckets) ++starts[bucket];
  ScanOnHost(starts.data(), bucket_count);
  std::vector<uint32_t> sorted(items.size());
  for (size_t at = 0; at < items.size(); ++at) sorted[starts[buckets[at]]++] = items[at];
  return sorted;
}

}  // namespace serrate
