#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/parquet/format.h"
#include "formats/parquet/thrift_writer.h"
#include "formats/rows/row_field.h"

namespace serrate::parquet::writing {

/// One field on the way from a column down to its values.
struct PathStep {
  const RowField* field;
  /// Among the columns, or its parent's children.
  uint32_t place;
  /// False only for a map's entries and their keys.
  bool is_optional;
  /// Whether it is the struct of a map's key and value.
  bool is_entries;
};

/// What Parquet calls a column: the values at the end of one path.
struct LeafColumn {
  const RowField& field() const { return *path.back().field; }

  std::vector<PathStep> path;
  std::vector<std::string> names;
  PhysicalType type = PhysicalType::kInt32;
  /// Of a fixed byte array.
  uint32_t size_bytes = 0;
  uint8_t most_definition = 0;
  uint8_t most_repetition = 0;
};

/// They borrow the fields. Throws for a type that Parquet cannot hold, with its column's place as the input.
std::vector<LeafColumn> LeafColumnsOf(std::span<const RowField> fields);

/// The footer's list of schema elements, as the field `id`.
void WriteSchema(std::span<const RowField> fields, int id, ThriftWriter& thrift);

}  // namespace serrate::parquet::writing
