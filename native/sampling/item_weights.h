#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/constant_uploader.h"
#include "core/page_array.h"
#include "core/random.h"
#include "ops/vocabulary.h"

namespace serrate {

/// How many of the ascending `values` are at most `limit`.
template <class T>
SERRATE_HOST_DEVICE uint32_t CountUpTo(const T* values, uint32_t count, T limit) {
  uint32_t low = 0;
  while (low < count) {
    const uint32_t middle = low + (count - low) / 2;
    if (values[middle] <= limit) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

/// A draw that lands here is this item where its next 32 bits are below `threshold`, and otherwise `other`.
struct Alias {
  uint32_t threshold;
  uint32_t other;
};

/// Items laid end to end along a line, each as long as its integer weight. With no arrays, each weighs 1.
struct WeightsView {
  uint32_t items = 0;
  uint64_t total = 0;
  const uint64_t* starts = nullptr;
  const Alias* aliases = nullptr;
  /// The least weight above 0.
  uint64_t least = 1;

  /// `item` may be the count of items.
  SERRATE_HOST_DEVICE uint64_t Start(uint32_t item) const { return starts == nullptr ? item : starts[item]; }
  /// 0 past the last item.
  SERRATE_HOST_DEVICE uint64_t Of(uint32_t item) const { return item < items ? Start(item + 1) - Start(item) : 0; }

  /// The item at a position below the total.
  SERRATE_HOST_DEVICE uint32_t ItemAt(uint64_t position) const {
    return starts == nullptr ? static_cast<uint32_t>(position) : CountUpTo(starts + 1, items, position);
  }

  /// The total must not be 0.
  SERRATE_HOST_DEVICE uint32_t Draw(RandomKey key) const {
    const auto item = static_cast<uint32_t>(key.Below(items));
    if (aliases == nullptr) return item;
    const Alias alias = aliases[item];
    const uint32_t is_own = static_cast<uint32_t>(key[0].bits) < alias.threshold ? UINT32_MAX : 0;
    return (item & is_own) | (alias.other & ~is_own);  // A branch here would be a coin toss.
  }
};

/// Owns the arrays of a WeightsView. They are the same on every machine.
class ItemWeights {
 public:
  /// `weights` is empty, or has a finite number from 0 up for each item. One above 0 stays above 0.
  ItemWeights(uint32_t items, std::span<const double> weights);

  WeightsView View() const;
  WeightsView View(const ConstantUploader& upload) const;

 private:
  void BuildAliases();

  uint32_t items_;
  uint64_t least_ = 1;
  PageArray<uint64_t> starts_;
  PageArray<Alias> aliases_;
};

/// Each item's count to a power. An item with no count weighs 0, unless the power is 0.
std::vector<double> PopularityOf(const Vocabulary& items, const Vocabulary& counts, double power);

}  // namespace serrate
