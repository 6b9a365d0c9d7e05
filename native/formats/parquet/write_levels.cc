#include "formats/parquet/write_levels.h"

#include <algorithm>

#include "formats/parquet/write_bytes.h"

namespace serrate::parquet::writing {

void Levels::Shred(const LeafColumn& leaf, const RowGroup& group) {
  leaf_ = &leaf;
  arrays_.clear();
  bool has_nulls = leaf.field().kind == RowField::kNull;
  size_t most_slots = 0;
  for (const PathStep& step : leaf.path) {
    arrays_.push_back(&(arrays_.empty() ? group.columns() : arrays_.back()->children)[step.place]);
    has_nulls = has_nulls || !arrays_.back()->validity.empty();
    most_slots += arrays_.back()->length;
  }
  is_flat_ = !has_nulls && leaf.most_repetition == 0;
  slots_ = values_ = is_flat_ ? group.rows() : 0;
  if (is_flat_) return;
  RoomIn(definitions_, most_slots);
  RoomIn(repetitions_, most_slots);
  if (!has_nulls && leaf.path.size() == 2) return ShredListsOfValues();
  RoomIn(items_, array().length);
  Walk(0, 0, group.rows(), {});
}

void Levels::Walk(size_t depth, uint32_t begin, uint32_t end, ParentLevels above) {
  const PathStep& step = leaf_->path[depth];
  const RowField& field = *step.field;
  const RowArray& array = *arrays_[depth];
  const uint8_t present = above.definition + (step.is_optional ? 1 : 0);
  uint8_t repetition = above.first_repetition;
  const auto add_slot = [&](uint8_t definition) {
    repetitions_[slots_] = repetition;
    definitions_[slots_++] = definition;
  };
  for (uint32_t item = begin; item < end; ++item, repetition = above.repetition) {
    if (field.kind == RowField::kNull || !array.IsValid(item)) {
      if (!step.is_optional) throw BadItemAt(depth, item, "a map has a null key. Remove that entry.");
      add_slot(above.definition);
    } else if (field.children.empty()) {
      items_[values_++] = item;
      add_slot(present);
    } else if (!field.IsList()) {
      Walk(depth + 1, item, item + 1, {repetition, above.repetition, present});
    } else if (array.offsets[item] == array.offsets[item + 1]) {
      add_slot(present);
    } else {
      const ParentLevels within{repetition, static_cast<uint8_t>(above.repetition + 1),
                                static_cast<uint8_t>(present + 1)};
      Walk(depth + 1, array.offsets[item], array.offsets[item + 1], within);
    }
  }
}

// Most slots continue a list with a value, so only each row's first is corrected, and without a branch.
void Levels::ShredListsOfValues() {
  constexpr uint8_t kEmptyList = 1;
  const RowArray& lists = *arrays_[0];
  const uint32_t* const offsets = lists.offsets.data();
  const uint8_t present = leaf_->most_definition;
  values_ = array().length;
  uint8_t* const definitions = definitions_.data();
  uint8_t* const repetitions = repetitions_.data();
  std::fill_n(definitions, values_ + lists.length, present);
  std::fill_n(repetitions, values_ + lists.length, 1);
  size_t slot = 0;
  for (uint32_t row = 0, rows = lists.length; row < rows; ++row) {
    const uint32_t length = offsets[row + 1] - offsets[row];
    const auto is_empty = static_cast<uint32_t>(length == 0);
    repetitions[slot] = 0;
    definitions[slot] = present - is_empty * (present - kEmptyList);
    slot += length + is_empty;
  }
  slots_ = slot;
}

Error Levels::BadItemAt(size_t depth, uint32_t item, std::string message) const {
  while (depth-- > 0) {
    if (leaf_->path[depth].field->IsList()) item = arrays_[depth]->ListOf(item);
  }
  Error error(ErrorCode::kBadData, std::move(message));
  error.row = item;
  error.input = leaf_->path[0].place;
  return error;
}

}  // namespace serrate::parquet::writing
