#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "core/error.h"

namespace serrate {

/// A byte for every 7 bits. Up to 64 bits, 9/64 rounds as 1/7 does, and needs no division.
inline size_t VarintBytes(uint64_t value) { return (std::bit_width(value | 1) * 9 + 64) / 64; }

/// A length-delimited field, numbered below 16, with that much in it.
inline size_t FieldBytes(size_t content_bytes) { return 1 + VarintBytes(content_bytes) + content_bytes; }

/// The same for a packed list, which is left out when it is empty.
inline size_t PackedBytes(size_t content_bytes) { return content_bytes == 0 ? 0 : FieldBytes(content_bytes); }

/// Writes protobuf's wire format, and little-endian numbers, into a buffer. Only Reserve checks for room.
class WireWriter {
 public:
  explicit WireWriter(std::span<uint8_t> buffer) : buffer_(buffer), at_(buffer.data()) {}

  void Reserve(size_t size_bytes) const {
    if (size_bytes > buffer_.size() - written_bytes()) {
      throw Error(ErrorCode::kLimit, "the records do not fit their buffer. Use smaller batches.");
    }
  }

  void Varint(uint64_t value) {
    uint8_t* at = at_;
    for (; value >= 0x80; value >>= 7) *at++ = static_cast<uint8_t>(value | 0x80);
    *at = static_cast<uint8_t>(value);
    at_ = at + 1;
  }

  /// Starts a length-delimited field.
  void Open(uint8_t field, size_t content_bytes) {
    *at_++ = static_cast<uint8_t>(field << 3 | 2);
    Varint(content_bytes);
  }

  void OpenPacked(uint8_t field, size_t content_bytes) {
    if (content_bytes > 0) Open(field, content_bytes);
  }

  void Text(uint8_t field, std::string_view text) {
    Open(field, text.size());
    std::memcpy(at_, text.data(), text.size());
    at_ += text.size();
  }

  template <class T>
  void Fixed(T value) {
    std::memcpy(at_, &value, sizeof(T));
    at_ += sizeof(T);
  }

  const uint8_t* at() const { return at_; }
  size_t written_bytes() const { return at_ - buffer_.data(); }

 private:
  std::span<uint8_t> buffer_;
  uint8_t* at_;
};

}  // namespace serrate
