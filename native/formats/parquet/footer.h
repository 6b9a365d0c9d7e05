#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/parquet/schema.h"

namespace serrate::parquet {

/// The pages of one leaf in one row group.
struct ColumnChunk {
  uint64_t begin = 0;
  uint64_t end = 0;
  /// Nulls and empty lists count too.
  uint64_t values = 0;
  uint64_t plain_bytes = 0;
  Codec codec = Codec::kNone;
};

/// A file's FileMetaData. It never changes once made.
class Footer {
 public:
  /// `data_end` is where the footer starts in the file.
  Footer(std::span<const uint8_t> bytes, uint64_t data_end);

  const Schema& schema() const { return schema_; }
  /// The Arrow types that its writer recorded, in base64.
  const std::string& arrow_schema() const { return arrow_schema_; }
  /// Row groups with no rows are left out.
  size_t group_count() const { return groups_.size(); }
  uint64_t RowsOf(size_t group) const { return groups_[group].rows; }
  /// Those of some leaves, which are ascending. Only these are checked.
  std::vector<ColumnChunk> ChunksOf(size_t group, std::span<const uint32_t> leaves) const;

 private:
  struct Group {
    uint64_t rows = 0;
    /// Where its RowGroup starts among the bytes.
    size_t offset = 0;
  };

  void AddGroup(ThriftReader& thrift);

  const std::vector<uint8_t> bytes_;
  const uint64_t data_end_;
  Schema schema_;
  std::string arrow_schema_;
  std::vector<Group> groups_;
  uint64_t rows_ = 0;
};

}  // namespace serrate::parquet
