#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace serrate {

/// A summary for quantiles. Values that agree in all but their lowest bits share a bin, and it drops the fewest bits
/// that leave at most 65,536 bins. That depends only on the set of values, so summaries merge in any order.
/// One thread at a time.
class Histogram {
 public:
  void Add(double value, uint64_t count = 1);

  /// Adds what another exported, given the bits that it dropped.
  void Merge(std::span<const double> pairs, int dropped_bits);
  int dropped_bits() const { return dropped_bits_; }

  /// For each bin in ascending order, its smallest value and its count.
  std::vector<double> Export() const;

 private:
  struct Bin {
    /// The smallest value, as bits that sort as numbers do.
    uint64_t least = 0;
    /// 0 in a free slot.
    uint64_t count = 0;
  };

  void Insert(Bin bin);
  void Rebuild(size_t slots);

  /// The count is always a power of two.
  std::vector<Bin> slots_ = std::vector<Bin>(1024);
  size_t used_slots_ = 0;
  int dropped_bits_ = 0;
};

}  // namespace serrate
