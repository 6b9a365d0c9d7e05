#include "formats/jsonl/column_builder.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace serrate {
namespace {

/// Vector code may read this far past a span.
constexpr uint32_t kOverreadBytes = 64;

constexpr uint32_t BitOf(JsonKind kind) { return 1U << static_cast<uint32_t>(kind); }

/// Whether no column can have all these forms. A number is the same as text and as a list of one.
bool Clash(uint32_t kinds, bool splits_text) {
  constexpr uint32_t kTextAndLists = BitOf(JsonKind::kString) | BitOf(JsonKind::kList);
  if ((kinds & BitOf(JsonKind::kObject)) != 0) return kinds != BitOf(JsonKind::kObject);
  return splits_text && (kinds & kTextAndLists) == kTextAndLists;
}

uint32_t UsualKinds(const JsonInput& input) { return BitOf(input.usual_kind) & ~BitOf(JsonKind::kMissing); }

bool IsNested(JsonKind kind) { return kind == JsonKind::kList || kind == JsonKind::kObject; }

template <class Items>
auto* CopyOf(const Items& items, Arena& arena, size_t spare = 0) {
  auto* copy = arena.Allocate<typename Items::value_type>(items.size() + spare);
  std::copy(items.begin(), items.end(), copy);
  return copy;
}

Leaves TextLeaves(Bytes text, const uint32_t* begins, const uint32_t* ends, uint32_t count) {
  return {.type = LeafType::kText,
          .count = count,
          .entry_count = count,
          .data = text.data,
          .begins = begins,
          .ends = ends,
          .end_byte = text.size};
}

/// A whole number that a double holds exactly has its integer's key, though Spark writes it as 1.2345678E7.
void AppendAsKey(std::string_view number, std::string& to) {
  double value = 0;
  const bool is_plain = std::ranges::all_of(number, [](char byte) { return byte <= '9' && byte != '.'; });
  if (!is_plain && std::from_chars(number.data(), number.data() + number.size(), value).ec == std::errc() &&
      std::abs(value) < 0x1p53 && value == std::trunc(value)) {
    to += std::to_string(static_cast<int64_t>(value));
  } else {
    to += number;
  }
}

}  // namespace

void ColumnBuilder::Texts::Truncate(uint32_t count) {
  offsets.resize(count + 1);
  bytes.resize(offsets.back());
}

Leaves ColumnBuilder::Texts::CopyInto(Arena& arena) const {
  const uint32_t* begins = CopyOf(offsets, arena);
  return TextLeaves(BytesOf({CopyOf(bytes, arena, kOverreadBytes), bytes.size() + kOverreadBytes}), begins, begins + 1,
                    count());
}

Column ColumnBuilder::Build(const JsonInput& input, uint32_t place, std::span<const JsonRoute> routes, bool packs_text,
                            std::vector<BrokenRow>& broken) {
  input_ = &input;
  const uint32_t usual_depth = ResetToUsualShape();
  if (const JsonValues* values = PlainValues(routes)) return Borrow(*values, packs_text);

  const size_t broken_before = broken.size();
  while (!AddRows(routes, place, {}, broken)) broken.resize(broken_before);
  if (depth_ > usual_depth && broken.size() > broken_before) {
    // It may have been a bad row that made the column deeper.
    ResetToUsualShape();
    std::vector<BrokenRow> none;
    while (!AddRows(routes, place, std::span(broken).subspan(broken_before), none)) continue;
  }
  Column column{.rows = rows_, .depth = depth_, .leaves = leaves_.CopyInto(arena_), .weighted = is_map_};
  if (is_map_) column.weights = weights_.CopyInto(arena_);
  for (uint32_t depth = 0; depth < depth_; ++depth) {
    column.levels[depth] = {CopyOf(levels_[depth], arena_), static_cast<uint32_t>(levels_[depth].size() - 1)};
  }
  return column;
}

/// Returns the depth of that shape.
uint32_t ColumnBuilder::ResetToUsualShape() {
  const JsonKind kind = input_->usual_kind;
  is_map_ = kind == JsonKind::kObject;
  depth_ = kind == JsonKind::kList && input_->has_inner_lists ? 2 : IsNested(kind) ? 1 : 0;
  return depth_;
}

/// The rows' values, if all come by one route and are single values that mean what they spell.
const JsonValues* ColumnBuilder::PlainValues(std::span<const JsonRoute> routes) const {
  if (depth_ > 0 || (!missing_.empty() && !input_->is_kept)) return nullptr;
  const JsonValues* values = &absent_;
  for (const JsonRoute& route : routes) {
    if (found_[route[0]].values.begins == nullptr) continue;
    const auto is_awkward = [&](uint32_t node) { return found_[node].problems || found_[node].offsets; };
    if (values != &absent_ || std::ranges::any_of(route, is_awkward)) return nullptr;
    values = &found_[route.back()].values;
  }
  return (values->traits & (input_->holds_keys ? kIndirect | kFloating : kIndirect)) == 0 ? values : nullptr;
}

Column ColumnBuilder::Borrow(const JsonValues& values, bool packs_text) {
  if (packs_text) {
    leaves_.Truncate(0);
    for (uint32_t row = 0; row < rows_; ++row) leaves_.Add(RawJson(text_.data, values.At(row)));
    return {.rows = rows_, .leaves = leaves_.CopyInto(arena_)};
  }
  if (values.begins == nullptr && absent_.begins == nullptr) absent_ = JsonValues::Absent(rows_, arena_);
  const JsonValues& spans = values.begins == nullptr ? absent_ : values;
  return {.rows = rows_, .leaves = TextLeaves(text_, spans.begins, spans.ends, rows_)};
}

/// The first whose keys the row has, down to any list. Failing that, one that shows what is wrong, if any does.
const JsonRoute& ColumnBuilder::RouteOf(std::span<const JsonRoute> routes, uint32_t row) const {
  const JsonRoute* fallback = &routes.back();
  for (const JsonRoute& route : routes) {
    bool is_present = true;
    for (size_t step = 0; is_present && step < route.size() && found_[route[step]].offsets == nullptr; ++step) {
      const JsonFound& found = found_[route[step]];
      if (found.problems != nullptr && found.problems[row] != JsonProblem::kNone) fallback = &route;
      is_present = found.values.At(row).begin > 0;
    }
    if (is_present) return route;
  }
  return *fallback;
}

/// Returns false if it must start again, in another shape. The rows of `left_out`, which ascend, are missing.
bool ColumnBuilder::AddRows(std::span<const JsonRoute> routes, uint32_t place, std::span<const BrokenRow> left_out,
                            std::vector<BrokenRow>& broken) {
  kinds_ = is_map_ ? BitOf(JsonKind::kObject) : UsualKinds(*input_);
  for (std::vector<uint32_t>& offsets : levels_) offsets.assign(1, 0);
  DropFrom(0);
  for (uint32_t row = 0; row < rows_; ++row) {
    if (!left_out.empty() && left_out[0].row == row) {
      left_out = left_out.subspan(1);
      AddMissing(0);
      continue;
    }
    problem_ = JsonProblem::kNone;
    const uint32_t kinds_before = kinds_;
    if (Follow(routes.size() == 1 ? routes[0] : RouteOf(routes, row), row, 0)) continue;
    if (problem_ == JsonProblem::kNone) return false;
    broken.push_back(BrokenLine(row, problem_, place));
    kinds_ = kinds_before;
    DropFrom(row);
    AddMissing(0);
  }
  return true;
}

void ColumnBuilder::DropFrom(uint32_t row) {
  uint32_t count = row;
  for (uint32_t depth = 0; depth < depth_; ++depth) {
    levels_[depth].resize(count + 1);
    count = levels_[depth].back();
  }
  leaves_.Truncate(count);
  weights_.Truncate(is_map_ ? count : 0);
}

bool ColumnBuilder::Follow(std::span<const uint32_t> route, uint32_t item, uint32_t depth) {
  const JsonFound& found = found_[route[0]];
  if (found.problems != nullptr && found.problems[item] != JsonProblem::kNone) return Fail(found.problems[item]);
  const auto go_on = [&](uint32_t own, uint32_t own_depth) {
    return route.size() == 1 ? Add(found.values.At(own), own_depth) : Follow(route.subspan(1), own, own_depth);
  };
  if (found.offsets == nullptr) return go_on(item, depth);
  if (found.offsets[item] == found.offsets[item + 1]) return Add({}, depth);
  if (!OpenList(depth)) return false;
  for (uint32_t own = found.offsets[item]; own < found.offsets[item + 1]; ++own) {
    if (!go_on(own, depth + 1)) return false;
  }
  CloseList(depth);
  return true;
}

bool ColumnBuilder::Add(JsonValue value, uint32_t depth) {
  if (input_->is_kept) {
    AddLeaf(value, IsString(text_.data, value) ? JsonKind::kString : JsonKind::kNumber, /*is_key=*/false, leaves_);
    return true;
  }
  const JsonKind kind = KindOf(text_.data, value);
  if (kind == JsonKind::kMissing ||
      (depth == 0 && std::ranges::find(missing_, RawJson(text_.data, value)) != missing_.end())) {
    const bool is_empty_list = value.begin < value.end && text_.data[value.begin] == '[';
    if (is_empty_list && depth == 1 && input_->most_lists > 1 && !OpenList(depth)) return false;
    AddMissing(depth);
    return true;
  }
  if (!IsNested(kind)) {
    if (depth == 0 && !Admit(kind)) return false;
    AddLeaf(value, kind, input_->holds_keys, leaves_);
    for (uint32_t level = depth_; level > depth; --level) CloseList(level - 1);
    return true;
  }
  if (kind == JsonKind::kObject || JsonCursor{text_.data, value.begin + 1}.Take('{')) return AddMap(value, depth);
  if (!OpenList(depth)) return false;
  JsonCursor cursor{text_.data, value.begin + 1};
  do {
    JsonValue item;
    uint8_t traits = 0;
    cursor.ReadValue(item, traits, 0);
    if (traits == 0 && depth + 1 == depth_) {
      leaves_.Add(RawJson(text_.data, item));
    } else if (!Add(item, depth + 1)) {
      return false;
    }
  } while (cursor.Take(','));
  CloseList(depth);
  return true;
}

/// From an object, or from a list of objects with a `key` and a `value`, which is how Serrate writes a map.
bool ColumnBuilder::AddMap(JsonValue value, uint32_t depth) {
  const bool is_list = text_.data[value.begin] == '[';
  const auto for_each_entry = [&](const auto& visit) {
    if (!is_list) return ForEachIn(text_.data, value, visit);
    return ForEachIn(text_.data, value, [&](JsonValue /*key*/, JsonValue entry) {
      JsonValue key;
      JsonValue weight;
      const auto take = [&](JsonValue name, JsonValue own) {
        const std::string_view raw = RawJson(text_.data, name);
        (raw == "key" ? key : weight) = own;
        return raw == "key" || raw == "value";
      };
      return KindOf(text_.data, entry) == JsonKind::kObject && ForEachIn(text_.data, entry, take) && key.begin > 0 &&
             weight.begin > 0 && visit(key, weight);
    });
  };
  const auto is_flat = [&](JsonValue key, JsonValue weight) {
    return !IsNested(KindOf(text_.data, key)) && !IsNested(KindOf(text_.data, weight));
  };
  const JsonProblem misfit = is_list || depth > 0 ? JsonProblem::kObjectInList : JsonProblem::kObject;
  // An object that is no map must not decide the column's form.
  if (depth > 0 || !input_->takes_maps || (!is_map_ && !for_each_entry(is_flat))) return Fail(misfit);
  if (!Admit(JsonKind::kObject)) return false;
  if (!is_map_) {
    is_map_ = true;
    depth_ = 1;
    return false;
  }
  const auto add_entry = [&](JsonValue key, JsonValue weight) {
    if (!is_flat(key, weight)) return false;
    AddLeaf(key, KindOf(text_.data, key), /*is_key=*/true, leaves_);
    AddLeaf(weight, KindOf(text_.data, weight), /*is_key=*/false, weights_);
    return true;
  };
  if (!for_each_entry(add_entry)) return Fail(misfit);
  CloseList(0);
  return true;
}

bool ColumnBuilder::OpenList(uint32_t depth) {
  constexpr std::array kTooDeep = {JsonProblem::kOneListLevel, JsonProblem::kTwoListLevels,
                                   JsonProblem::kThreeListLevels};
  if (depth >= std::min<size_t>(input_->most_lists, levels_.size())) return Fail(kTooDeep[depth]);
  if (depth == 0 && !Admit(JsonKind::kList)) return false;
  if (depth < depth_) return true;
  ++depth_;
  return false;
}

/// Whether a row's form goes with the usual one, and with those of the good rows before it.
bool ColumnBuilder::Admit(JsonKind kind) {
  if (Clash(UsualKinds(*input_) | BitOf(kind), input_->splits_text)) return Fail(JsonProblem::kMixedForms);
  kinds_ |= BitOf(kind);
  return !Clash(kinds_, input_->splits_text) || Fail(JsonProblem::kUndecidedForms);
}

bool ColumnBuilder::Fail(JsonProblem problem) {
  problem_ = problem;
  return false;
}

void ColumnBuilder::AddMissing(uint32_t depth) { depth < depth_ ? CloseList(depth) : leaves_.Close(); }

void ColumnBuilder::CloseList(uint32_t depth) {
  levels_[depth].push_back(depth + 1 < depth_ ? levels_[depth + 1].size() - 1 : leaves_.count());
}

void ColumnBuilder::AddLeaf(JsonValue value, JsonKind kind, bool is_key, Texts& to) const {
  const std::string_view raw = RawJson(text_.data, value);
  if (kind == JsonKind::kString) {
    AppendUnescaped(raw, to.bytes);
  } else if (kind == JsonKind::kBool) {
    to.bytes += raw[0] == 't' ? '1' : '0';
  } else if (kind == JsonKind::kNumber && is_key) {
    AppendAsKey(raw, to.bytes);
  } else if (kind == JsonKind::kNumber) {
    to.bytes += raw;
  }
  to.Close();
}

}  // namespace serrate
