#include "fit/sketch.h"

#include <algorithm>
#include <utility>

#include "ops/leaf_groups.h"

namespace serrate {
namespace {

// The upper 32 bits of doubles. Magnitudes below 2^-64 count as 0, and those from 2^64 up share the last bin, so that
// a stray one leaves at least four bins to each power of two.
constexpr int32_t kLeastBits = (1023 - 64) << 20;
constexpr int32_t kMostBits = ((1023 + 64) << 20) - 1;
constexpr int32_t kInfinityBits = 2047 << 20;

int32_t UpperBits(double number) { return static_cast<int32_t>(BitCast<uint64_t>(number) >> 32); }

}  // namespace

// It has no branches, so that it vectorises.
[[gnu::always_inline]] inline void Sketch::FindSlots(std::span<const double> numbers, uint32_t* slots) const {
  const auto [first_positive, first_negative] = first_bins_;
  const uint32_t dropped_bits = dropped_bits_;
  for (size_t at = 0; at < numbers.size(); ++at) {
    const int32_t bits = UpperBits(numbers[at]);
    const int32_t magnitude = bits & INT32_MAX;
    const auto negative = static_cast<uint32_t>(bits >> 31);
    const uint32_t first = first_positive + (negative & (first_negative - first_positive));
    const uint32_t place = (static_cast<uint32_t>(magnitude) >> dropped_bits) - first;
    const uint32_t slot = (place < kSpan ? place : kSpan) + (negative & kSideSlots);
    slots[at] = magnitude > kInfinityBits ? kNanSlot : magnitude < kLeastBits ? kZeroSlot : slot;
  }
}

#ifdef SERRATE_HAS_AVX2
void Sketch::FindSlotsWithAvx2(std::span<const double> numbers, uint32_t* slots) const { FindSlots(numbers, slots); }
void Sketch::FindSlotsWithAvx512(std::span<const double> numbers, uint32_t* slots) const { FindSlots(numbers, slots); }
#endif

uint64_t Sketch::AddGroup([[maybe_unused]] InstructionSet instruction_set, std::span<const double> numbers) {
  std::array<uint32_t, kGroupLeaves> slots;
#ifdef SERRATE_HAS_AVX2
  instruction_set == InstructionSet::kAvx512 ? FindSlotsWithAvx512(numbers, slots.data())
  : instruction_set == InstructionSet::kAvx2 ? FindSlotsWithAvx2(numbers, slots.data())
                                             : FindSlots(numbers, slots.data());
#else
  FindSlots(numbers, slots.data());
#endif
#pragma GCC unroll 16
  for (const uint32_t slot : std::span(slots).first(numbers.size())) ++counts_[slot];

  uint64_t nans = std::exchange(counts_[kNanSlot], 0);
  if (std::exchange(counts_[kSpan], 0) + std::exchange(counts_[kSideSlots + kSpan], 0) == 0) return nans;
  for (size_t at = 0; at < numbers.size(); ++at) {
    if (slots[at] % kSideSlots != kSpan) continue;
    // A NaN may have the upper bits of infinity.
    IsNan(numbers[at]) ? void(++nans) : Add(numbers[at], 1);
  }
  return nans;
}

void Sketch::Add(double number, uint64_t count) {
  const int32_t magnitude = std::min(UpperBits(number) & INT32_MAX, kMostBits);
  const Bin bin{number < 0 ? 1U : 0U, static_cast<uint32_t>(magnitude) >> dropped_bits_, count};
  const uint32_t place = bin.number - first_bins_[bin.sign];
  if (magnitude < kLeastBits) {
    counts_[kZeroSlot] += count;
  } else if (place < kSpan) {
    counts_[bin.sign * kSideSlots + place] += count;
  } else if (count > 0) {
    Widen(bin);
  }
}

std::vector<Sketch::Bin> Sketch::Bins() const {
  std::vector<Bin> bins;
  for (uint32_t sign = 0; sign < 2; ++sign) {
    for (uint32_t place = 0; place < kSpan; ++place) {
      const uint64_t count = counts_[sign * kSideSlots + place];
      if (count > 0) bins.push_back({sign, first_bins_[sign] + place, count});
    }
  }
  return bins;
}

// The bins in use go in the middle, so that numbers which keep rising or falling seldom come here.
void Sketch::Widen(Bin added) {
  std::vector<Bin> bins = Bins();
  bins.push_back(added);
  std::array<uint32_t, 2> least = {UINT32_MAX, UINT32_MAX};
  std::array<uint32_t, 2> most = {};
  for (const Bin& bin : bins) {
    least[bin.sign] = std::min(least[bin.sign], bin.number);
    most[bin.sign] = std::max(most[bin.sign], bin.number);
  }
  uint32_t more_bits = 0;
  while ((most[added.sign] >> more_bits) - (least[added.sign] >> more_bits) >= kSpan) ++more_bits;
  dropped_bits_ += more_bits;
  const uint32_t last_first_bin = (uint32_t{kMostBits} >> dropped_bits_) - (kSpan - 1);
  for (uint32_t sign = 0; sign < 2; ++sign) {
    if (most[sign] == 0) continue;
    const uint32_t spare = kSpan - 1 - ((most[sign] >> more_bits) - (least[sign] >> more_bits));
    first_bins_[sign] = std::min((least[sign] >> more_bits) - spare / 2, last_first_bin);
  }
  std::fill_n(counts_.begin(), kZeroSlot, 0);
  for (const Bin& bin : bins) {
    counts_[bin.sign * kSideSlots + (bin.number >> more_bits) - first_bins_[bin.sign]] += bin.count;
  }
}

std::string Sketch::Export() const {
  std::vector<std::pair<int64_t, uint64_t>> pairs;
  for (const Bin& bin : Bins()) pairs.emplace_back(bin.sign == 0 ? bin.number : -int64_t{bin.number}, bin.count);
  if (counts_[kZeroSlot] > 0) pairs.emplace_back(0, counts_[kZeroSlot]);
  std::sort(pairs.begin(), pairs.end());
  std::string text;
  for (const auto& [bin, count] : pairs)
    text += (text.empty() ? "" : " ") + std::to_string(bin) + ":" + std::to_string(count);
  return text;
}

}  // namespace serrate
