#include "formats/parquet/footer.h"

#include <optional>
#include <utility>

namespace serrate::parquet {
namespace {

enum GroupId : uint8_t { kGroupChunks = 1, kGroupRows = 3 };

/// JavaScript counts rows exactly up to here.
constexpr uint64_t kMostRows = uint64_t{1} << 53;

ColumnChunk ReadChunkMetadata(ThriftReader& thrift, uint64_t data_end) {
  enum Id : uint8_t { kCodec = 4, kValues, kPlainBytes, kStoredBytes, kDataOffset = 9, kDictionaryOffset = 11 };
  ColumnChunk chunk;
  uint64_t stored_bytes = 0;
  int64_t dictionary_offset = 0;
  thrift.Struct([&](int32_t id) {
    if (id == kCodec) chunk.codec = thrift.Enum<Codec>();
    if (id == kValues) chunk.values = thrift.Integer();
    if (id == kPlainBytes) chunk.plain_bytes = std::max<int64_t>(thrift.Integer(), 0);
    if (id == kStoredBytes) stored_bytes = thrift.Integer();
    if (id == kDataOffset) chunk.begin = thrift.Integer();
    if (id == kDictionaryOffset) dictionary_offset = thrift.Integer();
  });
  // Some writers give 0 for "no dictionary".
  if (dictionary_offset > 0) chunk.begin = std::min<uint64_t>(chunk.begin, dictionary_offset);
  RequireValid(chunk.begin >= kMagic.size() && chunk.begin <= data_end && stored_bytes <= data_end - chunk.begin,
               "a column lies outside the file");
  chunk.end = chunk.begin + stored_bytes;
  return chunk;
}

ColumnChunk ReadChunk(ThriftReader& thrift, uint64_t data_end) {
  enum Id : uint8_t { kPath = 1, kMetadata = 3, kEncryption = 8 };
  std::optional<ColumnChunk> chunk;
  thrift.Struct([&](int32_t id) {
    if (id == kPath && !thrift.Text().empty()) {
      throw Error(ErrorCode::kBadData, "this Parquet file only lists the pages of others. Pass those files instead.");
    }
    if (id == kEncryption) {
      throw Error(ErrorCode::kBadData, "encrypted Parquet is not supported. Write the file without encryption.");
    }
    if (id == kMetadata) chunk = ReadChunkMetadata(thrift, data_end);
  });
  RequireValid(chunk.has_value(), "a column has no metadata");
  return *chunk;
}

}  // namespace

Footer::Footer(std::span<const uint8_t> bytes, uint64_t data_end)
    : bytes_(bytes.begin(), bytes.end()), data_end_(data_end) {
  enum Id : uint8_t { kSchema = 2, kRows, kGroups, kKeyValues };
  ThriftReader thrift(bytes_);
  const auto read_pair = [&] {
    std::string key;
    thrift.Struct([&](int32_t id) {
      if (id == 1) key = thrift.Text();
      if (id == 2 && key == "ARROW:schema") arrow_schema_ = thrift.Text();
    });
  };
  std::optional<Schema> schema;
  std::optional<int64_t> rows;
  thrift.Struct([&](int32_t id) {
    if (id == kSchema) schema = ReadSchema(thrift);
    if (id == kRows) rows = thrift.Integer();
    if (id == kGroups) thrift.List([&] { AddGroup(thrift); });
    if (id == kKeyValues) thrift.List(read_pair);
  });
  RequireValid(schema && rows, "its footer has no schema, or no count of rows");
  schema_ = std::move(*schema);
  // Some writers leave the total at 0.
  if (*rows != 0 && static_cast<uint64_t>(*rows) != rows_) {
    throw Damaged("its footer counts " + std::to_string(*rows) + " rows, and " + std::to_string(rows_) +
                  " in its row groups");
  }
}

void Footer::AddGroup(ThriftReader& thrift) {
  Group group{.rows = kMostRows, .offset = bytes_.size() - thrift.rest().size()};
  thrift.Struct([&](int32_t id) {
    if (id == kGroupRows) group.rows = thrift.Integer();
  });
  RequireValid(group.rows < kMostRows - rows_, "a row group has no valid count of rows");
  rows_ += group.rows;
  if (group.rows > 0) groups_.push_back(group);
}

std::vector<ColumnChunk> Footer::ChunksOf(size_t group, std::span<const uint32_t> leaves) const {
  ThriftReader thrift(std::span{bytes_}.subspan(groups_[group].offset));
  std::vector<ColumnChunk> chunks;
  uint64_t leaf = 0;
  const auto read_chunk = [&] {
    if (chunks.size() < leaves.size() && leaves[chunks.size()] == leaf) chunks.push_back(ReadChunk(thrift, data_end_));
    ++leaf;
  };
  thrift.Struct([&](int32_t id) {
    if (id == kGroupChunks) thrift.List(read_chunk);
  });
  RequireValid(leaf == schema_.leaf_count && leaf > 0, "a row group does not match the schema");
  return chunks;
}

}  // namespace serrate::parquet
