#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/arrow/arrow_array.h"
#include "formats/parquet/footer.h"

namespace serrate::parquet {

/// The columns to read from a file, and their Arrow types. It never changes once made.
struct Projection {
  struct Request {
    /// A column's place, then that of a child at each level below. The rest of the column is read whole.
    std::vector<uint32_t> path;
    /// As an array of no items. A struct on the path has one child, and a map for a feature has two.
    ArrowArray type;
  };

  /// An array to make.
  struct Field {
    const SchemaNode* node;
    std::string format;
    /// The place among `leaves` of its own leaf, or of the first below it.
    uint32_t leaf = 0;
    std::vector<Field> children;
  };

  struct Leaf {
    const SchemaNode* node;
    /// The first column that reads it, for errors.
    uint32_t column;
  };

  Projection(std::shared_ptr<const Footer> file_footer, const std::vector<Request>& requests, uint32_t kept);

  std::shared_ptr<const Footer> footer;
  std::vector<Field> columns;
  /// How many of the last columns are kept.
  uint32_t kept_columns;
  /// In file order, and each once. Where no column is wanted there is still one, to confirm the count of rows.
  std::vector<Leaf> leaves;
};

}  // namespace serrate::parquet
