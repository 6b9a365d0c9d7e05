#include "sampling/item_weights.h"

#include <algorithm>
#include <cmath>

#include "ops/logarithm.h"

namespace serrate {
namespace {

/// Leaves room in 64 bits for rounding every item up.
constexpr double kTotalWeight = 0x1p62;
/// What one entry of the alias table holds.
constexpr uint64_t kWholeEntry = uint64_t{1} << 32;

/// Math libraries disagree in the last bit of pow, so this uses only correctly rounded operations.
double Power(double base, double power) {
  constexpr double kLn2 = 0.6931471805599453;
  constexpr int kTerms = 16;  // Of the series of exp, which then has all the bits of a double up to ln 2.
  const double exponent = LogOfSum(base, 0) * power;
  const double twos = std::floor(exponent / kLn2);
  const double rest = exponent - twos * kLn2;
  double series = 1;
  for (int term = kTerms; term > 0; --term) series = 1 + series * rest / term;
  return std::ldexp(series, static_cast<int>(twos));
}

}  // namespace

ItemWeights::ItemWeights(uint32_t items, std::span<const double> weights) : items_(items) {
  if (weights.empty()) return;
  const auto [least, most] = std::ranges::minmax(weights);
  if (least == most && most > 0) return;
  starts_ = PageArray<uint64_t>(size_t{items} + 1);
  if (most == 0) return;
  double sum = 0;
  for (const double weight : weights) sum += weight / most;
  least_ = UINT64_MAX;
  for (uint32_t item = 0; item < items; ++item) {
    const auto scaled = static_cast<uint64_t>(weights[item] / most / sum * kTotalWeight);
    starts_[item + 1] = starts_[item] + (weights[item] > 0 ? std::max<uint64_t>(scaled, 1) : 0);
    if (weights[item] > 0) least_ = std::min(least_, starts_[item + 1] - starts_[item]);
  }
  BuildAliases();
}

// Vose's method. Shares are cut from running totals, so they fill the entries exactly and no rounding is left over.
void ItemWeights::BuildAliases() {
  const auto scaled_start = [&](uint32_t item) {
    return static_cast<uint64_t>(static_cast<unsigned __int128>(starts_[item]) * items_ * kWholeEntry /
                                 starts_[items_]);
  };
  std::vector<uint64_t> shares(items_);
  std::vector<uint32_t> light;
  std::vector<uint32_t> heavy;
  aliases_ = PageArray<Alias>(items_);
  uint64_t start = 0;
  for (uint32_t item = 0; item < items_; ++item) {
    shares[item] = scaled_start(item + 1) - start;
    start += shares[item];
    aliases_[item] = {0, item};
    (shares[item] < kWholeEntry ? light : heavy).push_back(item);
  }
  while (!light.empty()) {
    const uint32_t item = light.back();
    const uint32_t donor = heavy.back();
    light.pop_back();
    aliases_[item] = {static_cast<uint32_t>(shares[item]), donor};
    shares[donor] -= kWholeEntry - shares[item];
    if (shares[donor] >= kWholeEntry) continue;
    heavy.pop_back();
    light.push_back(donor);
  }
}

WeightsView ItemWeights::View() const {
  return {items_, starts_.size() == 0 ? items_ : starts_[items_], starts_.data(), aliases_.data(), least_};
}

WeightsView ItemWeights::View(const ConstantUploader& upload) const {
  return {items_, View().total, upload(starts_.data(), starts_.size()), upload(aliases_.data(), aliases_.size()),
          least_};
}

std::vector<double> PopularityOf(const Vocabulary& items, const Vocabulary& counts, double power) {
  std::vector<double> weights(items.size(), power == 0 ? 1 : 0);
  const VocabularyView numbers = items.View();
  for (size_t position = 0; position < counts.size(); ++position) {
    KeyBuffer buffer;
    const Bytes key = counts.KeyAt(position, buffer);
    const int32_t item = numbers.Find(WordOf(key), key);
    // A stored count may be 0 or absent, and has no logarithm then.
    const int64_t count = counts.CountAt(position);
    if (item != kAbsent && count > 0) weights[item] = Power(static_cast<double>(count), power);
  }
  return weights;
}

}  // namespace serrate
