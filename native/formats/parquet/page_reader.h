#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "formats/arrow/growing_buffer.h"
#include "formats/parquet/footer.h"
#include "io/random_access.h"

namespace serrate::parquet {

struct Page {
  PageType type = PageType::kData;
  /// Nulls and empty lists count too.
  uint32_t values = 0;
  Encoding encoding = Encoding::kPlain;
  /// For a page of version 1.
  Encoding repetition_encoding = Encoding::kRle;
  Encoding definition_encoding = Encoding::kRle;
  /// For a page of version 2, at the start of its bytes.
  uint32_t repetition_bytes = 0;
  uint32_t definition_bytes = 0;
  /// Decompressed, and followed by a GrowingBuffer's slack.
  std::span<const uint8_t> bytes;
};

/// The pages of one column chunk, of which only the current one is in memory. One thread at a time.
class PageReader {
 public:
  /// A page that is larger than `most_bytes` is refused.
  PageReader(RandomAccessFile& file, const ColumnChunk& chunk, uint64_t piece_bytes, uint32_t most_bytes);

  /// None where its bytes have not arrived yet. It is valid until the next call.
  std::optional<Page> Next();
  bool HasEnded() const { return offset_ == chunk_.end && Unread().empty(); }

 private:
  bool Buffer(size_t size_bytes);
  std::span<const uint8_t> Unread() const { return stored_.bytes().subspan(used_bytes_); }

  RandomAccessFile& file_;
  const ColumnChunk chunk_;
  const uint32_t range_;
  const uint32_t most_bytes_;
  /// Where the file's next read starts.
  uint64_t offset_;
  GrowingBuffer stored_;
  size_t used_bytes_ = 0;
  GrowingBuffer plain_;
};

}  // namespace serrate::parquet
