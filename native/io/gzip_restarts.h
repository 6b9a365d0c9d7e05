#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "io/byte_stream.h"

namespace serrate {

/// A place between two deflate blocks, from which a gzip file can be inflated without what comes before.
struct RestartPoint {
  /// How much of the text, and of the file, comes before it.
  uint64_t text_byte = 0;
  uint64_t stored_byte = 0;
  /// The CRC-32 of the file up to it.
  uint32_t crc = 0;
  /// Its unused bits and its window, as they are stored.
  std::vector<uint8_t> state;

  /// Makes a span that starts here first give the text from that earlier byte on. Fails if it is before the window.
  bool ReachBackTo(uint64_t first_byte);
};

/// Finds restart points while one thread inflates a whole file. They depend on the file and the spacing alone, and
/// stored loader states count on that.
class RestartFinder {
 public:
  /// Each point is the first that is this far into the file from the one before.
  explicit RestartFinder(uint64_t spacing_bytes) : spacing_bytes_(spacing_bytes), next_byte_(spacing_bytes) {}

  /// Takes what a step of the Inflater used, filled and returned.
  void Follow(std::span<const uint8_t> stored, std::span<const uint8_t> text, std::optional<uint8_t> unused_bits);
  /// The next point, if it lies before that byte of the text. Safe from any thread.
  std::optional<RestartPoint> TakeBefore(uint64_t text_byte);
  /// Of the file, once it has been inflated.
  uint32_t crc() const { return reached_.crc; }

 private:
  const uint64_t spacing_bytes_;
  uint64_t next_byte_;
  RestartPoint reached_;
  uint8_t last_byte_ = 0;
  /// Ends with the window. It spans members, as a row may.
  std::vector<uint8_t> recent_;

  std::mutex mutex_;
  std::deque<RestartPoint> found_;
};

/// A run of a gzip file, from its start or a restart point to a later point or its end.
struct GzipSpan {
  uint64_t stored_bytes = 0;
  /// Of the file, up to the span's start and up to its end.
  uint32_t crc_before = 0;
  uint32_t crc_after = 0;
  /// How much text to give, or UINT64_MAX for all up to the file's end.
  uint64_t text_bytes = UINT64_MAX;
};

/// Inflates a span. `state` starts with that of its point, or is null at the file's start, and may be the same stream
/// as `stored`. Unless the span is over 16 MiB, its checksum is checked before any of it is inflated.
std::shared_ptr<ByteStream> OpenGzipSpan(const GzipSpan& span, std::shared_ptr<ByteStream> state,
                                         std::shared_ptr<ByteStream> stored);

}  // namespace serrate
