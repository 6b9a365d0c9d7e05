#include "fit/histogram.h"

#include <algorithm>
#include <utility>

#include "ops/key_word.h"

namespace serrate {
namespace {

constexpr size_t kMaxBins = 65536;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

uint64_t SortableBits(double value) {
  const auto bits = BitCast<uint64_t>(value + 0.0);  // The addition turns -0 into 0.
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

double ValueOf(uint64_t sortable) {
  return BitCast<double>((sortable & kSignBit) != 0 ? sortable ^ kSignBit : ~sortable);
}

}  // namespace

void Histogram::Add(double value, uint64_t count) {
  Insert({SortableBits(value), count});
  while (used_slots_ > kMaxBins) {
    ++dropped_bits_;
    Rebuild(slots_.size());
  }
  if (used_slots_ * 2 > slots_.size()) Rebuild(slots_.size() * 2);
}

void Histogram::Merge(std::span<const double> pairs, int dropped_bits) {
  dropped_bits_ = std::max(dropped_bits_, dropped_bits);
  Rebuild(slots_.size());
  for (size_t at = 0; at + 1 < pairs.size(); at += 2) Add(pairs[at], static_cast<uint64_t>(pairs[at + 1]));
}

void Histogram::Insert(Bin bin) {
  const uint64_t key = bin.least >> dropped_bits_;
  size_t at = HomeAmong(key, slots_.size());
  while (slots_[at].count != 0 && slots_[at].least >> dropped_bits_ != key) at = (at + 1) & (slots_.size() - 1);
  Bin& slot = slots_[at];
  used_slots_ += slot.count == 0 ? 1 : 0;
  slot = {slot.count == 0 ? bin.least : std::min(slot.least, bin.least), slot.count + bin.count};
}

void Histogram::Rebuild(size_t slots) {
  const std::vector<Bin> old = std::exchange(slots_, std::vector<Bin>(slots));
  used_slots_ = 0;
  for (const Bin& bin : old) {
    if (bin.count != 0) Insert(bin);
  }
}

std::vector<double> Histogram::Export() const {
  std::vector<Bin> bins = slots_;
  std::erase_if(bins, [](const Bin& bin) { return bin.count == 0; });
  std::sort(bins.begin(), bins.end(), [](const Bin& a, const Bin& b) { return a.least < b.least; });
  std::vector<double> pairs;
  for (const Bin& bin : bins) pairs.insert(pairs.end(), {ValueOf(bin.least), static_cast<double>(bin.count)});
  return pairs;
}

}  // namespace serrate
