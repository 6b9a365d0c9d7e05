#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "table/table.h"

namespace serrate {

/// Some rows of a table's column, to be copied into the buffers of one Arrow array. It borrows the table.
class ArrayExport {
 public:
  /// There must be rows in [begin, end), all of one type.
  ArrayExport(const Table& table, uint32_t column, uint32_t begin, uint32_t end);

  const std::string& format() const { return slices_[0].array->format; }
  uint64_t length() const;
  /// 0 where no item can be null.
  uint64_t validity_bytes() const;
  /// 0 for a type that has no offsets.
  uint64_t offset_bytes() const;
  uint64_t data_bytes() const;
  std::vector<ArrayExport> children() const;
  /// At most what it takes with its children.
  uint64_t SizeBytes() const;

  /// Fills zeroed buffers of the sizes above. Children are copied by themselves.
  void CopyTo(uint8_t* validity, uint32_t* offsets, uint8_t* data) const;

 private:
  struct ArraySlice {
    const Array* array;
    uint32_t begin;
    uint32_t end;
  };

  ArrayExport() = default;

  std::vector<ArraySlice> slices_;
};

/// What the rows [begin, end) take as a record batch, at most.
uint64_t SizeBytesOf(const Table& table, uint32_t begin, uint32_t end);

/// Consecutive rows of one file that have the same types, and so can share a schema.
struct TableSegment {
  RowPlace origin;
  DecimalMark decimal;
  /// The table's row at which each record batch starts, and then the end of the last.
  std::vector<uint32_t> cuts;
};

/// No record batch has over 65,536 rows, or over 64 MiB unless it is one row.
std::vector<TableSegment> SegmentsOf(const Table& table);

}  // namespace serrate
