#include "fit/tally.h"

#include <algorithm>
#include <array>
#include <span>

#include "fit/id_sketch.h"
#include "fit/key_sums.h"
#include "fit/leaf_counter.h"
#include "ops/leaf_groups.h"
#include "ops/operators.h"

namespace serrate {
namespace {

uint64_t CountEmptyLists(const Column& column) {
  uint64_t empty = 0;
  for (uint32_t depth = 0; depth < column.depth; ++depth) {
    const Level& level = column.levels[depth];
    for (uint32_t list = 0; list < level.count; ++list) empty += level.offsets[list] == level.offsets[list + 1] ? 1 : 0;
  }
  return empty;
}

uint32_t CountMissingKeys(const Leaves& leaves) {
  uint32_t missing = 0;
  if (leaves.indices == nullptr && leaves.validity.bits == nullptr) {
    if (leaves.type >= LeafType::kInt8 && leaves.type <= LeafType::kUint64) return 0;
    if (leaves.type == LeafType::kText) {
      for (uint32_t leaf = 0; leaf < leaves.count; ++leaf) missing += leaves.begins[leaf] == leaves.ends[leaf] ? 1 : 0;
      return missing;
    }
  }
  for (uint32_t leaf = 0; leaf < leaves.count; ++leaf) missing += ValueAt(leaves, leaf).kind == Value::kMissing ? 1 : 0;
  return missing;
}

bool HasKnownKey(const Leaves& leaves, const KeyRule& rule, const VocabularyView& table) {
  for (uint32_t leaf = 0; leaf < leaves.count; ++leaf) {
    KeyBuffer buffer;
    Bytes key;
    if (rule.Read(leaves, leaf, buffer, key) == Outcome::kOk && table.Find(WordOf(key), key) != kAbsent) return true;
  }
  return false;
}

void AddRoundedRange(std::span<const double> numbers, const Clip& clip, Tally& tally) {
  for (const double number : numbers) {
    if (!(Magnitude(number) > 0x1p24)) continue;
    const double clipped = clip(number);
    if (!(Magnitude(static_cast<float>(clipped) - clipped) >= 1)) continue;
    tally.min = std::min(tally.min, clipped);
    tally.max = std::max(tally.max, clipped);
  }
}

/// The tally is locked.
void AddNumbers(InstructionSet instruction_set, std::span<const double> numbers, uint32_t first_leaf, const Clip& clip,
                Tally& tally) {
  const size_t width = tally.missing.size();
  const uint64_t missing = tally.sketch->AddGroup(instruction_set, numbers);
  tally.values += numbers.size() - missing;
  if (width == 1) tally.missing[0] += missing;
  if (tally.needs_rounded_range) AddRoundedRange(numbers, clip, tally);
  if (width == 1 && !tally.needs_range && !tally.moments && !tally.clipped_moments && !tally.histogram) return;
  for (size_t at = 0; at < numbers.size(); ++at) {
    const double number = numbers[at];
    if (IsNan(number)) {
      if (width > 1) ++tally.missing[(first_leaf + at) % width];
      continue;
    }
    if (tally.needs_range) {
      tally.min = std::min(tally.min, number + 0.0);  // The addition turns -0 into 0.
      tally.max = std::max(tally.max, number + 0.0);
    }
    if (tally.moments) tally.moments->Add(number);
    if (tally.clipped_moments) tally.clipped_moments->Add(clip(number));
    if (tally.histogram) tally.histogram->Add(number);
  }
}

void TallyNumbers(InstructionSet instruction_set, const Leaves& leaves, const Clip& clip, Tally& tally) {
  std::array<double, kGroupLeaves> numbers;
  for (uint32_t first = 0; first < leaves.count; first += kGroupLeaves) {
    const LeafGroup group{leaves, first, std::min(kGroupLeaves, leaves.count - first)};
    LoadNumbers(instruction_set, group, numbers.data());
    const std::lock_guard lock(tally.mutex);
    AddNumbers(instruction_set, {numbers.data(), group.count}, first, clip, tally);
  }
}

}  // namespace

void Tally::Prepare(const Operator& op, bool gathers_statistics) {
  const auto is_sketched = []<class Op>(const Op& /*own*/) {
    return ReadsNumbers<Op> || std::same_as<Op, LookupOp> || std::same_as<Op, HashOp> || std::same_as<Op, IdentityOp>;
  };
  if (std::visit(is_sketched, op) && !needs_match) sketch = std::make_unique<Sketch>();
  if (const auto* dense = std::get_if<DenseOp>(&op)) {
    missing.resize(dense->width);
    needs_rounded_range = std::holds_alternative<Unscaled>(dense->numbers.normalization);
  }
  const auto prepare = [&]<class Op>(const Op& own) {
    if constexpr (ReadsNumbers<Op>) {
      StatisticsNeeds needs{.histogram = own.numbers.fill == NumberRule::kMedian};
      Visit(own.numbers.normalization, [&](const auto& normalize) { normalize.AddNeeds(needs); });
      own.AddNeeds(needs);
      needs_range = needs.range;
      if (own.numbers.fill == NumberRule::kMean) moments = std::make_unique<Moments>();
      if (needs.moments) clipped_moments = std::make_unique<Moments>();
      if (needs.histogram) histogram = std::make_unique<Histogram>();
    }
  };
  if (gathers_statistics) std::visit(prepare, op);
}

void Tally::Add(const Operator& op, const Column& input, const Column& result, InstructionSet instruction_set,
                LeafCounter& counter) {
  const Leaves& leaves = input.leaves;
  const auto add = [&]<class Op>(const Op& own) {
    if constexpr (ReadsNumbers<Op>) {
      TallyNumbers(instruction_set, result.leaves.type == LeafType::kFloat64 ? result.leaves : leaves, own.numbers.clip,
                   *this);
    } else if constexpr (ReadsKeys<Op>) {
      const uint32_t missing_keys = counts ? counter.Count(leaves, own.keys, *counts) : CountMissingKeys(leaves);
      if (sketch) SketchIds(op, leaves, result.leaves, instruction_set, counter, *this);
      const std::lock_guard lock(mutex);
      missing[0] += missing_keys;
      values += leaves.count - missing_keys;
    } else {
      static_assert(!std::derived_from<Op, IdsOperator>, "An operator that makes ids has `keys` or `numbers`.");
    }
  };
  std::visit(add, op);
  if (needs_match && !has_match) {
    const auto& lookup = std::get<LookupOp>(op);
    if (HasKnownKey(leaves, lookup.keys, lookup.lookup.vocabulary)) has_match = true;
  }
  const uint64_t empty = CountEmptyLists(input);
  const std::lock_guard lock(mutex);
  empty_lists += empty;
}

void Tally::AddSums(const Operator& op, std::span<const uint32_t> inputs, std::span<const Column> values) const {
  const auto leaves_of = [&](size_t at) { return at < inputs.size() ? values[inputs[at]].leaves : Leaves{}; };
  sums->AddRows(values[inputs[0]], std::get<CheckKeysOp>(op).keys, leaves_of(1), leaves_of(2));
}

void Tally::AddValues(const Operator& op, const KeyStatistic& statistic) {
  const auto* dense = std::get_if<DenseOp>(&op);
  const Clip& clip = (dense != nullptr ? dense->numbers : std::get<BucketsOp>(op).numbers).clip;
  for (const FoldSum& own : statistic.sums) {
    const double value = statistic.TrainingValueOf(own) + 0.0;  // The addition turns -0 into 0.
    values += own.count;
    sketch->Add(value, own.count);
    min = std::min(min, value);
    max = std::max(max, value);
    if (clipped_moments) clipped_moments->Add(clip(value), own.count);
    if (histogram) histogram->Add(value, own.count);
  }
}

}  // namespace serrate
