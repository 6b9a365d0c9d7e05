#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <utility>

#include "fit/spill_file.h"

namespace serrate {

/// How one fit shares out its memory limit. Safe from many threads.
class CountBudget {
 public:
  CountBudget(uint64_t limit_bytes, uint32_t counters, uint32_t threads, std::string folder)
      : limit_bytes_(limit_bytes), counters_(counters), threads_(threads), file_(std::move(folder)) {}

  /// Counters take half of the limit, which leaves room for one to hold two tables as it grows. Small ones may always
  /// grow, within a quarter more, or they would spill every few keys once the large ones had taken all.
  bool Allows(uint64_t held_bytes, uint64_t wanted_bytes) {
    if (wanted_bytes <= limit_bytes_ / 4 / counters_) {
      used_bytes_ += wanted_bytes - held_bytes;
      return true;
    }
    for (uint64_t used = used_bytes_; used + wanted_bytes - held_bytes <= limit_bytes_ / 2;) {
      if (used_bytes_.compare_exchange_weak(used, used + wanted_bytes - held_bytes)) return true;
    }
    return false;
  }

  void Free(uint64_t size_bytes) { used_bytes_ -= size_bytes; }

  /// Ranking counts in memory takes up to twice as much again.
  bool AllowsRankingInMemory() const { return used_bytes_ <= limit_bytes_ / 4; }
  /// For each thread to count and sort a part of what was spilled. The rest is for the vocabularies.
  uint64_t part_bytes() const { return limit_bytes_ / 4 / threads_; }

  /// For the keys that wait at one counter.
  uint64_t queue_bytes() const { return limit_bytes_ / 32 / counters_; }

  uint32_t threads() const { return threads_; }
  SpillFile& file() { return file_; }

 private:
  const uint64_t limit_bytes_;
  const uint32_t counters_;
  const uint32_t threads_;
  std::atomic<uint64_t> used_bytes_ = 0;
  SpillFile file_;
};

}  // namespace serrate
