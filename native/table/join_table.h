#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/instruction_set.h"
#include "ops/join_index.h"
#include "table/table.h"

namespace serrate {

struct JoinOptions {
  /// One for each column of the key, which are the table's first.
  std::vector<KeyType> key_types;
  /// The columns that are only ever read as numbers.
  std::vector<uint32_t> number_columns;
  uint32_t threads = 1;
  InstructionSet instruction_set = InstructionSet::kPortable;
};

struct JoinTable {
  /// It has one block, which `index` borrows.
  std::shared_ptr<Table> table;
  std::shared_ptr<JoinIndex> index;
};

/// Takes the values out of `source`, which must have rows. It still knows their places, to which errors refer.
/// Refuses a row with no key, and the first that differs from an earlier one with its key.
JoinTable IndexJoin(Table& source, const JoinOptions& options);

}  // namespace serrate
