#include "formats/parquet/page_reader.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "formats/parquet/decompress.h"

namespace serrate::parquet {
namespace {

/// Each read takes this much more, which nearly always holds the next header.
constexpr size_t kAheadBytes = 4 << 10;
/// A header may hold a page's least and largest value.
constexpr size_t kMostHeaderBytes = 64 << 20;

struct Header {
  Page page;
  uint32_t header_bytes = 0;
  uint32_t stored_bytes = 0;
  uint32_t plain_bytes = 0;
  std::optional<uint32_t> checksum;
  bool is_compressed = true;
};

Header ReadHeader(std::span<const uint8_t> bytes) {
  enum Id : uint8_t { kType = 1, kPlainBytes, kStoredBytes, kChecksum, kData, kDictionary = 7, kDataV2 };
  ThriftReader thrift(bytes);
  Header header;
  Page& page = header.page;
  const auto read_version_1 = [&](int32_t id) {
    if (id == 1) page.values = thrift.Size();
    if (id == 2) page.encoding = thrift.Enum<Encoding>();
    if (id == 3 && page.type == PageType::kData) page.definition_encoding = thrift.Enum<Encoding>();
    if (id == 4 && page.type == PageType::kData) page.repetition_encoding = thrift.Enum<Encoding>();
  };
  const auto read_version_2 = [&](int32_t id) {
    if (id == 1) page.values = thrift.Size();
    if (id == 4) page.encoding = thrift.Enum<Encoding>();
    if (id == 5) page.definition_bytes = thrift.Size();
    if (id == 6) page.repetition_bytes = thrift.Size();
    if (id == 7) header.is_compressed = thrift.Bool();
  };
  thrift.Struct([&](int32_t id) {
    if (id == kType) page.type = thrift.Enum<PageType>();
    if (id == kPlainBytes) header.plain_bytes = thrift.Size();
    if (id == kStoredBytes) header.stored_bytes = thrift.Size();
    if (id == kChecksum) header.checksum = static_cast<uint32_t>(thrift.Integer());
    if (id == kData || id == kDictionary) thrift.Struct(read_version_1);
    if (id == kDataV2) thrift.Struct(read_version_2);
  });
  header.header_bytes = static_cast<uint32_t>(bytes.size() - thrift.rest().size());
  return header;
}

}  // namespace

PageReader::PageReader(RandomAccessFile& file, const ColumnChunk& chunk, uint64_t piece_bytes, uint32_t most_bytes)
    : file_(file),
      chunk_(chunk),
      range_(file.AddRange(chunk.begin, chunk.end, piece_bytes)),
      most_bytes_(most_bytes),
      offset_(chunk.begin) {}

/// Returns whether that many unread bytes are at hand.
bool PageReader::Buffer(size_t size_bytes) {
  const std::span<const uint8_t> unread = Unread();
  if (unread.size() >= size_bytes) return true;
  RequireValid(size_bytes - unread.size() <= chunk_.end - offset_, "a column's pages end early");
  if (used_bytes_ > 0) std::memmove(stored_.data(), unread.data(), unread.size());
  used_bytes_ = 0;
  stored_.Truncate(unread.size());
  const size_t wanted = std::min<uint64_t>(size_bytes - unread.size() + kAheadBytes, chunk_.end - offset_);
  const size_t read = file_.ReadAt(range_, offset_, {stored_.Extend(wanted), wanted});
  offset_ += read;
  stored_.Truncate(unread.size() + read);
  return stored_.size() >= size_bytes;
}

std::optional<Page> PageReader::Next() {
  Header header;
  for (size_t guess = 1;;) {
    if (!Buffer(guess)) return std::nullopt;
    try {
      header = ReadHeader(Unread());
      break;
    } catch (const CutShort&) {
      RequireValid(offset_ < chunk_.end && Unread().size() < kMostHeaderBytes, "a page's header has no end");
      guess = Unread().size() + std::min<uint64_t>(Unread().size(), chunk_.end - offset_);
    }
  }
  const size_t size_bytes = size_t{header.header_bytes} + header.stored_bytes;
  RequireValid(size_bytes <= Unread().size() + (chunk_.end - offset_), "a page runs past its column");
  if (std::max(header.stored_bytes, header.plain_bytes) > most_bytes_) {
    throw Error(ErrorCode::kLimit, "a Parquet page is over 1 GiB. Write the file with smaller pages.");
  }
  if (!Buffer(size_bytes)) return std::nullopt;
  const std::span<const uint8_t> stored = Unread().subspan(header.header_bytes, header.stored_bytes);
  used_bytes_ += size_bytes;
  RequireValid(!header.checksum || crc32(0, stored.data(), header.stored_bytes) == *header.checksum,
               "a page does not match its checksum");

  Page page = header.page;
  page.bytes = stored;
  if (chunk_.codec == Codec::kNone || !header.is_compressed || page.type == PageType::kIndex) return page;
  const uint64_t level_bytes = uint64_t{page.repetition_bytes} + page.definition_bytes;
  RequireValid(level_bytes <= std::min(header.stored_bytes, header.plain_bytes), "a page's levels run past it");
  plain_.Clear();
  const std::span plain(plain_.Extend(header.plain_bytes), header.plain_bytes);
  std::copy_n(stored.data(), level_bytes, plain.data());
  Decompress(chunk_.codec, stored.subspan(level_bytes), plain.subspan(level_bytes));
  page.bytes = plain;
  return page;
}

}  // namespace serrate::parquet
