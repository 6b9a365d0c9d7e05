#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/error.h"
#include "formats/parquet/write_schema.h"
#include "formats/rows/row_group.h"

namespace serrate::parquet::writing {

/// The rows of one leaf column as Parquet has them: a slot for each value, null and empty list. It keeps its memory
/// from one column to the next.
class Levels {
 public:
  /// Borrows both. Throws for a null key in a map.
  void Shred(const LeafColumn& leaf, const RowGroup& group);

  size_t slots() const { return slots_; }
  size_t values() const { return values_; }
  /// Both are null where every row is one value.
  const uint8_t* definitions() const { return is_flat_ ? nullptr : definitions_.data(); }
  const uint8_t* repetitions() const { return is_flat_ ? nullptr : repetitions_.data(); }

  /// The array at the end of the path.
  const RowArray& array() const { return *arrays_.back(); }
  bool uses_every_item() const { return values_ == array().length; }
  /// The item of that array which holds a value.
  uint32_t ItemOf(size_t value) const { return uses_every_item() ? value : items_[value]; }

  /// An error about an item of the array at the end of the path.
  Error BadItem(uint32_t item, std::string message) const {
    return BadItemAt(arrays_.size() - 1, item, std::move(message));
  }

 private:
  /// What an array's items inherit from the arrays above. The first of a range has its own repetition.
  struct ParentLevels {
    uint8_t first_repetition;
    uint8_t repetition;
    uint8_t definition;
  };

  void Walk(size_t depth, uint32_t begin, uint32_t end, ParentLevels above);
  /// For one level of lists with no nulls, as encoded ids are.
  void ShredListsOfValues();
  Error BadItemAt(size_t depth, uint32_t item, std::string message) const;

  const LeafColumn* leaf_ = nullptr;
  std::vector<const RowArray*> arrays_;
  bool is_flat_ = true;
  size_t slots_ = 0;
  size_t values_ = 0;
  std::vector<uint8_t> definitions_;
  std::vector<uint8_t> repetitions_;
  std::vector<uint32_t> items_;
};

}  // namespace serrate::parquet::writing
