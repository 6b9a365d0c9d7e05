#include "formats/criteo_sample.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <string_view>

namespace serrate {
namespace {

/// Roughly the medians of `int_0` to `int_12`: most of Criteo's counters are small, and a few run to thousands.
constexpr std::array kIntegerMedians = {2, 4, 5, 4, 1500, 30, 3, 7, 35, 1, 1, 1, 4};
/// Where the tails are cut, so that every integer is exact as a float32.
constexpr double kMaxInteger = 1 << 24;
/// As in the real logs, one column holds a few -1 and -2.
constexpr size_t kNegativeColumn = 1;
constexpr double kNegativeShare = 0.05;
constexpr double kEmptyShare = 0.08;

/// A click is likelier when `int_0` is above its median, and when `cat_1` has an odd rank: a model can learn both.
constexpr size_t kClickIntegerColumn = 0;
constexpr size_t kClickTable = 1;
constexpr double kClickBaseChance = 0.14;
constexpr double kClickChanceStep = 0.12;

/// Of a hex id. No integer is longer.
constexpr int kCellDigits = 8;
/// A table's number above its ranks keeps every table's ids apart.
constexpr uint32_t kRankBits = 26;

/// Mixes the bits one-to-one, so distinct inputs stay distinct.
uint32_t Scramble(uint32_t value) {
  value = (value ^ value >> 16) * 0x85EBCA6B;
  value = (value ^ value >> 13) * 0xC2B2AE35;
  return value ^ value >> 16;
}

/// Zipf's exponent is 1 + 1/20, which RankAt relies on to invert the curve by multiplying alone.
constexpr double kTailPower = 20;

/// The area under x^-exponent from `rank` to infinity, divided by kTailPower.
double TailFrom(double rank) { return std::pow(rank, -1 / kTailPower); }

/// The inverse of TailFrom.
double RankAt(double tail) {
  const double squared = tail * tail;
  const double fifth = squared * squared * tail;
  const double tenth = fifth * fifth;
  return 1 / (tenth * tenth);
}

/// A rank owns the slice of tail from TailFrom(rank + 0.5) up to this, which is as wide as the rank is likely.
double SliceEnd(double rank) { return TailFrom(rank + 0.5) + std::pow(rank, -(1 + 1 / kTailPower)) / kTailPower; }

}  // namespace

// A point no further than `surely_inside_` below its rank is inside that rank's slice: rank 2 leaves the widest gap.
CriteoSample::CriteoSample(int64_t seed, uint64_t rows, std::span<const double> table_tails)
    : rows_left_(rows), tail_end_(SliceEnd(1)), surely_inside_(2 - RankAt(SliceEnd(2))) {
  constexpr uint32_t kGoldenStep = 0x9E3779B9;
  auto low = static_cast<uint32_t>(seed);
  for (uint32_t& word : state_) word = Scramble(Scramble(low += kGoldenStep) ^ static_cast<uint32_t>(seed >> 32));
  for (const double tail : table_tails) tail_widths_.push_back(tail_end_ - tail);
}

size_t CriteoSample::Write(std::span<char> text) {
  const size_t most_row_bytes = 2 + (kIntegerMedians.size() + tail_widths_.size()) * (1 + kCellDigits);
  size_t end = 0;
  for (; rows_left_ > 0 && end + most_row_bytes <= text.size(); --rows_left_) end = WriteRow(&text[end]) - text.data();
  return end;
}

/// xoshiro128++, whose period outlasts any file.
double CriteoSample::Uniform() {
  const auto [a, b, c, d] = state_;
  state_ = {a ^ d ^ b, b ^ c ^ a, c ^ a ^ b << 9, std::rotl(d ^ b, 11)};
  return (std::rotl(a + d, 7) + a) * 0x1p-32;
}

/// Log-logistic: one value in a thousand is over a thousand times the median.
int32_t CriteoSample::DrawInteger(size_t column) {
  if (column == kNegativeColumn && Uniform() < kNegativeShare) return Uniform() < 0.5 ? -1 : -2;
  const double share = Uniform();
  return static_cast<int32_t>(std::min(kIntegerMedians[column] * share / (1 - share), kMaxInteger));
}

/// By rejection-inversion (Hörmann and Derflinger, 1996), which needs no table.
uint32_t CriteoSample::DrawRank(size_t table) {
  for (;;) {
    const double tail = tail_end_ - Uniform() * tail_widths_[table];
    const double point = RankAt(tail);
    const double rank = std::floor(point + 0.5);
    if (rank - point <= surely_inside_ || rank == 1 || tail <= SliceEnd(rank)) return static_cast<uint32_t>(rank);
  }
}

char* CriteoSample::WriteRow(char* text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  double click_chance = kClickBaseChance;
  char* end = text + 1;
  for (size_t column = 0; column < kIntegerMedians.size(); ++column) {
    *end++ = '\t';
    if (Uniform() < kEmptyShare) continue;
    const int32_t value = DrawInteger(column);
    if (column == kClickIntegerColumn && value > kIntegerMedians[column]) click_chance += kClickChanceStep;
    end = std::to_chars(end, end + kCellDigits, value).ptr;
  }
  for (uint32_t table = 0; table < tail_widths_.size(); ++table) {
    *end++ = '\t';
    if (Uniform() < kEmptyShare) continue;
    const uint32_t rank = DrawRank(table);
    if (table == kClickTable && rank % 2 == 1) click_chance += kClickChanceStep;
    const uint32_t id = Scramble(table << kRankBits | rank);
    for (int digit = kCellDigits - 1; digit >= 0; --digit) *end++ = kHex[id >> 4 * digit & 15];
  }
  text[0] = Uniform() < click_chance ? '1' : '0';
  *end++ = '\n';
  return end;
}

}  // namespace serrate
