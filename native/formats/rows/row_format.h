#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "formats/rows/row_field.h"
#include "formats/rows/row_group.h"

namespace serrate {

/// A row group on its way to a file.
struct GroupJob {
  RowGroup group;
  /// The count of the file's rows before it.
  uint64_t first_row = 0;
  /// What the format keeps from `Prepare` for `Write`.
  std::vector<std::string> pieces;
};

/// Turns rows into the bytes of one file: its head, each group in order, and its tail. Groups are prepared and written
/// from many threads and in any order, and neither changes a byte.
class RowFormat {
 public:
  RowFormat(std::vector<RowField> fields, RowGroup::Limits limits) : fields_(std::move(fields)), limits_(limits) {}
  virtual ~RowFormat() = default;

  const std::vector<RowField>& fields() const { return fields_; }
  RowGroup::Limits limits() const { return limits_; }

  virtual std::string Head() = 0;
  /// Gives the room that `Write` needs. An error has a row of the group, and the place of a column as its input.
  virtual uint64_t Prepare(GroupJob& job, uint32_t threads) = 0;
  /// Gives the count of bytes that it wrote.
  virtual uint64_t Write(const GroupJob& job, uint8_t* buffer) = 0;
  /// Once every group is written.
  virtual std::string Tail() { return {}; }
  /// The cells so far that were changed so that no spreadsheet runs them.
  virtual uint64_t escaped_cells() const { return 0; }

 private:
  const std::vector<RowField> fields_;
  const RowGroup::Limits limits_;
};

}  // namespace serrate
