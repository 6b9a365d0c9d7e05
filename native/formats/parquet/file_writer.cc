#include "formats/parquet/file_writer.h"

#include <map>
#include <mutex>

#include "core/object_pool.h"
#include "core/thread_pool.h"
#include "formats/parquet/chunk_writer.h"
#include "formats/parquet/thrift_writer.h"
#include "formats/parquet/write_schema.h"

namespace serrate {
namespace parquet::writing {
namespace {

/// A row group is held in memory until it is full, and is the unit that readers share out and shuffle.
constexpr RowGroup::Limits kGroupLimits = {.rows = 1 << 17, .size_bytes = 64 << 20};
/// In the form that parquet-java must parse before it trusts the statistics of text. Raise it to let readers tell a
/// changed writer from this one.
constexpr std::string_view kCreatedBy = "serrate version 1";

struct GroupSummary {
  uint32_t rows;
  std::vector<ChunkSummary> chunks;
};

void WriteChunkMetadata(const LeafColumn& leaf, const ChunkSummary& chunk, uint64_t offset_bytes,
                        ThriftWriter& thrift) {
  const bool has_dictionary = chunk.dictionary_bytes > 0;
  thrift.Int32(1, leaf.type);
  thrift.List(2, ThriftType::kInt32, has_dictionary ? 3 : 2);
  thrift.IntItem(static_cast<int>(Encoding::kPlain));
  thrift.IntItem(static_cast<int>(Encoding::kRle));
  if (has_dictionary) thrift.IntItem(static_cast<int>(Encoding::kRleDictionary));
  thrift.List(3, ThriftType::kBinary, leaf.names.size());
  for (const std::string& name : leaf.names) thrift.BinaryItem(name);
  thrift.Int32(4, Codec::kSnappy);
  thrift.Int64(5, chunk.slots);
  thrift.Int64(6, chunk.uncompressed_bytes);
  thrift.Int64(7, chunk.stored_bytes);
  thrift.Int64(9, offset_bytes + chunk.dictionary_bytes);
  if (has_dictionary) thrift.Int64(11, offset_bytes);
  thrift.Struct(12, [&] {
    thrift.Int64(3, chunk.nulls);
    if (!chunk.bounds) return;
    thrift.Binary(5, chunk.bounds->most);
    thrift.Binary(6, chunk.bounds->least);
    // Both are exact.
    thrift.Bool(7, true);
    thrift.Bool(8, true);
  });
}

class ParquetFormat final : public RowFormat {
 public:
  ParquetFormat(std::vector<RowField> given, std::string arrow_schema)
      : RowFormat(std::move(given), kGroupLimits),
        leaves_(LeafColumnsOf(fields())),
        arrow_schema_(std::move(arrow_schema)) {}

  std::string Head() override { return std::string(kMagic); }

  uint64_t Prepare(GroupJob& job, uint32_t threads) override {
    std::vector<ChunkSummary> chunks(leaves_.size());
    job.pieces.resize(leaves_.size());
    ParallelFor(threads, leaves_.size(),
                [&](size_t at) { chunks[at] = writers_.Borrow()->Write(leaves_[at], job.group, job.pieces[at]); });
    uint64_t size_bytes = 0;
    for (const ChunkSummary& chunk : chunks) size_bytes += chunk.stored_bytes;
    const std::lock_guard lock(mutex_);
    groups_[job.first_row] = {job.group.rows(), std::move(chunks)};
    return size_bytes;
  }

  uint64_t Write(const GroupJob& job, uint8_t* buffer) override {
    uint8_t* to = buffer;
    for (const std::string& pages : job.pieces) to = PutBytes(pages.data(), pages.size(), to);
    return to - buffer;
  }

  std::string Tail() override {
    const std::lock_guard lock(mutex_);
    std::string tail;
    ThriftWriter thrift(tail);
    thrift.StructItem([&] { WriteFileMetadata(thrift); });
    if (tail.size() > INT32_MAX)
      throw Error(ErrorCode::kLimit, "its footer has over 2^31 bytes. Write more files, with shard.");
    const auto size_bytes = static_cast<uint32_t>(tail.size());
    return tail.append(reinterpret_cast<const char*>(&size_bytes), sizeof(size_bytes)).append(kMagic);
  }

 private:
  void WriteFileMetadata(ThriftWriter& thrift) const {
    thrift.Int32(1, 1);
    WriteSchema(fields(), 2, thrift);
    thrift.Int64(3, groups_.empty() ? 0 : groups_.rbegin()->first + groups_.rbegin()->second.rows);
    thrift.List(4, ThriftType::kStruct, groups_.size());
    uint64_t offset_bytes = kMagic.size();
    for (const auto& group : groups_)
      thrift.StructItem([&] { WriteGroupMetadata(group.second, offset_bytes, thrift); });
    thrift.List(5, ThriftType::kStruct, 1);
    thrift.StructItem([&] {
      thrift.Binary(1, "ARROW:schema");
      thrift.Binary(2, arrow_schema_);
    });
    thrift.Binary(6, kCreatedBy);
    // The bounds of each column follow the order of its type.
    thrift.List(7, ThriftType::kStruct, leaves_.size());
    for (size_t at = 0; at < leaves_.size(); ++at) thrift.StructItem([&] { thrift.EmptyStruct(1); });
  }

  /// Moves `offset_bytes` past the group.
  void WriteGroupMetadata(const GroupSummary& group, uint64_t& offset_bytes, ThriftWriter& thrift) const {
    const uint64_t first_byte = offset_bytes;
    uint64_t uncompressed_bytes = 0;
    thrift.List(1, ThriftType::kStruct, leaves_.size());
    for (size_t at = 0; at < leaves_.size(); ++at) {
      const ChunkSummary& chunk = group.chunks[at];
      thrift.StructItem([&] {
        // The format requires this offset, and no longer uses it.
        thrift.Int64(2, 0);
        thrift.Struct(3, [&] { WriteChunkMetadata(leaves_[at], chunk, offset_bytes, thrift); });
      });
      offset_bytes += chunk.stored_bytes;
      uncompressed_bytes += chunk.uncompressed_bytes;
    }
    thrift.Int64(2, uncompressed_bytes);
    thrift.Int64(3, group.rows);
    thrift.Int64(5, first_byte);
    thrift.Int64(6, offset_bytes - first_byte);
  }

  const std::vector<LeafColumn> leaves_;
  const std::string arrow_schema_;
  ObjectPool<ChunkWriter> writers_;
  std::mutex mutex_;
  /// By their first rows.
  std::map<uint64_t, GroupSummary> groups_;
};

}  // namespace
}  // namespace parquet::writing

std::unique_ptr<RowFormat> MakeParquetFormat(std::vector<RowField> fields, std::string arrow_schema) {
  return std::make_unique<parquet::writing::ParquetFormat>(std::move(fields), std::move(arrow_schema));
}

}  // namespace serrate
