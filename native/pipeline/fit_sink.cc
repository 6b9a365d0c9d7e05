#include "pipeline/fit_sink.h"

#include <algorithm>
#include <array>

#include "fit/leaf_counter.h"
#include "ops/leaf_groups.h"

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

void AddRoundedRange(std::span<const double> numbers, const Scaling& scaling, FeatureTally& tally) {
  for (const double number : numbers) {
    if (!(Magnitude(number) > 0x1p24)) continue;
    const double clipped = scaling.Clip(number);
    if (!(Magnitude(static_cast<float>(clipped) - clipped) >= 1)) continue;
    tally.min = std::min(tally.min, clipped);
    tally.max = std::max(tally.max, clipped);
  }
}

/// The tally is locked.
void AddNumbers(std::span<const double> numbers, uint32_t first_leaf, const Scaling& scaling, FeatureTally& tally) {
  const size_t width = tally.missing.size();
  // Integer arithmetic, unlike IsNan, vectorises on any x86: only a NaN's bits lie above those of infinity.
  uint64_t missing = 0;
  for (const double number : numbers)
    missing += (BitCast<uint64_t>(kInfinity) - BitCast<uint64_t>(Magnitude(number))) >> 63;
  tally.values += numbers.size() - missing;
  if (width == 1) tally.missing[0] += missing;
  if (tally.needs_rounded_range) AddRoundedRange(numbers, scaling, tally);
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
    if (tally.clipped_moments) tally.clipped_moments->Add(scaling.Clip(number));
    if (tally.histogram) tally.histogram->Add(number);
  }
}

void TallyNumbers(InstructionSet instruction_set, const Leaves& leaves, const Scaling& scaling, FeatureTally& tally) {
  std::array<double, kGroupLeaves> numbers;
  for (uint32_t first = 0; first < leaves.count; first += kGroupLeaves) {
    const LeafGroup group{leaves, first, std::min(kGroupLeaves, leaves.count - first)};
    LoadNumbers(instruction_set, group, numbers.data());
    const std::lock_guard lock(tally.mutex);
    AddNumbers({numbers.data(), group.count}, first, scaling, tally);
  }
}

std::vector<uint32_t> GoodRows(const Chunk& chunk, const EncodedRows& encoded) {
  std::vector<uint32_t> good;
  auto bad = encoded.bad_rows.begin();
  for (uint32_t row = 0; row < encoded.rows; ++row) {
    if (bad != encoded.bad_rows.end() && *bad == row) {
      ++bad;
    } else {
      good.push_back(chunk.wanted_rows ? (*chunk.wanted_rows)[row] : row);
    }
  }
  return good;
}

}  // namespace

EncodedRows FitSink::Process(const Chunk& chunk) {
  std::vector<Column> shaped;
  bool is_tallied = false;
  const auto tally_if_clean = [&](const std::vector<uint32_t>& bad_rows) {
    is_tallied = bad_rows.empty() && chunk.broken_rows.empty();
    if (is_tallied) TallyColumns(shaped);
  };
  EncodedRows encoded = engine_.Encode(chunk, {.shaped = &shaped, .inspect = tally_if_clean});
  encoded.chunk = nullptr;
  if (is_tallied || encoded.rows == encoded.bad_rows.size()) return encoded;

  shaped.clear();
  const std::vector<uint32_t> good = GoodRows(chunk, encoded);
  const auto tally = [&](const std::vector<uint32_t>& /*bad_rows*/) { TallyColumns(shaped); };
  engine_.cpu.backend->Encode(*engine_.cpu.program, chunk, {.rows = good, .shaped = &shaped, .inspect = tally});
  return encoded;
}

void FitSink::TallyColumns(const std::vector<Column>& shaped) {
  Arena arena(memory_);
  LeafCounter counter(instruction_set_, arena);
  for (size_t feature = 0; feature < tally_->size(); ++feature) {
    FeatureTally& tally = *(*tally_)[feature];
    const Operator& op = engine_.cpu.program->operators()[feature];
    const Leaves& leaves = shaped[feature].leaves;
    const KeyRule rule = FinalKeyRule(op);
    if (tally.needs_match && !tally.has_match && HasKnownKey(leaves, rule, op.lookup.vocabulary))
      tally.has_match = true;
    uint32_t missing_keys = 0;
    if (op.plan->ReadsNumbers()) {
      TallyNumbers(instruction_set_, leaves, op.number.scaling, tally);
    } else {
      missing_keys = tally.counts ? counter.Count(leaves, rule, *tally.counts) : CountMissingKeys(leaves);
    }
    const uint64_t empty_lists = CountEmptyLists(shaped[feature]);
    const std::lock_guard lock(tally.mutex);
    tally.empty_lists += empty_lists;
    tally.missing[0] += missing_keys;
    if (!op.plan->ReadsNumbers()) tally.values += leaves.count - missing_keys;
  }
  counter.Finish();
}

}  // namespace serrate
