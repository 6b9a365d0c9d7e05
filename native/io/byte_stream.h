#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>

#include "io/local_file.h"

namespace serrate {

/// Bytes that can only be read in order. It never blocks on another thread. One thread reads at a time.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Whether Read would return bytes or reach the end.
  virtual bool IsReady() = 0;
  /// The most that Read could give now, as far as that is known.
  virtual size_t MostBytes() { return SIZE_MAX; }
  /// Returns how much of `to` it filled with what is there now.
  virtual size_t Read(std::span<uint8_t> to) = 0;
  virtual bool HasEnded() = 0;
  /// How much of the underlying file has been used.
  virtual uint64_t SourceBytes() = 0;
};

/// The file from that byte on.
std::shared_ptr<ByteStream> OpenFileStream(const FileStamp& file, uint64_t begin_byte = 0);

class RestartFinder;

/// Inflates one or more gzip members, and shows them to `finder` where there is one.
std::shared_ptr<ByteStream> OpenGzipStream(std::shared_ptr<ByteStream> compressed,
                                           std::shared_ptr<RestartFinder> finder = nullptr);

/// Decodes one or more zstd frames.
std::shared_ptr<ByteStream> OpenZstdStream(std::shared_ptr<ByteStream> compressed);

/// Bytes that JavaScript supplies, from any thread.
class PushedStream final : public ByteStream {
 public:
  /// The bytes are borrowed until `lease` is dropped.
  void Push(std::span<const uint8_t> bytes, std::shared_ptr<const void> lease);
  void End();

  bool IsReady() override;
  size_t MostBytes() override;
  size_t Read(std::span<uint8_t> to) override;
  bool HasEnded() override;
  uint64_t SourceBytes() override { return read_bytes_; }

 private:
  struct LentBytes {
    std::span<const uint8_t> bytes;
    std::shared_ptr<const void> lease;
  };

  std::mutex mutex_;
  std::deque<LentBytes> unread_;
  bool is_ended_ = false;
  uint64_t read_bytes_ = 0;
};

}  // namespace serrate
