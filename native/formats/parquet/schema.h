#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/parquet/format.h"
#include "formats/parquet/thrift_reader.h"

namespace serrate::parquet {

/// Where a node has a slot among the levels of any leaf below it, and where that slot is not null.
struct NodeLevels {
  /// A slot starts at each value whose repetition level is at most this, and whose definition level is at least
  /// `exists`.
  uint8_t repetition = 0;
  uint8_t exists = 0;
  uint8_t defined = 0;
};

/// A node of the schema, in Arrow's shape, whichever of Parquet's forms of a list or map its writer chose.
struct SchemaNode {
  std::string name;
  /// As in Arrow's C data interface, or "uuid". A map's one child is a struct of its key and value.
  std::string format;
  NodeLevels levels;
  std::vector<SchemaNode> children;

  /// For a leaf: its place among a row group's column chunks, and how its values are stored.
  uint32_t leaf = 0;
  PhysicalType physical = PhysicalType::kBoolean;
  /// The bytes of a decoded value, or 0 for a byte array. A boolean takes one.
  uint32_t width = 0;

  bool IsNullable() const { return levels.defined > levels.exists; }
};

struct Schema {
  std::vector<SchemaNode> columns;
  uint32_t leaf_count = 0;
};

/// Takes a list of SchemaElement. A group with no leaves holds nothing, and is left out.
Schema ReadSchema(ThriftReader& thrift);

}  // namespace serrate::parquet
