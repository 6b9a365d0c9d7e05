#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>

namespace serrate {

/// A block of text with room before it for the end of the previous block, and padding after it for vector loads.
class TextBuffer {
 public:
  /// Bytes past the text that may be read and written.
  static constexpr size_t kPaddingBytes = 128;

  /// Forgets the text, and returns room for a new one.
  std::span<uint8_t> Open(size_t size_bytes) {
    size_ = 0;
    if (capacity_ < kHeadroomBytes + size_bytes + kPaddingBytes) Grow(kHeadroomBytes, size_bytes);
    begin_ = kHeadroomBytes;
    return {storage_.get() + begin_, size_bytes};
  }

  void Resize(size_t size_bytes) { size_ = size_bytes; }

  void DropFront(size_t size_bytes) {
    begin_ += size_bytes;
    size_ -= size_bytes;
  }

  void Prepend(std::span<const uint8_t> bytes) {
    if (bytes.empty()) return;
    if (bytes.size() > begin_) Grow(2 * bytes.size(), size_);
    begin_ -= bytes.size();
    size_ += bytes.size();
    std::memcpy(storage_.get() + begin_, bytes.data(), bytes.size());
  }

  std::span<uint8_t> text() const { return {storage_.get() + begin_, size_}; }

 private:
  /// More than most rows.
  static constexpr size_t kHeadroomBytes = size_t{16} << 10;

  void Grow(size_t headroom_bytes, size_t room_bytes) {
    const size_t capacity = headroom_bytes + room_bytes + kPaddingBytes;
    auto grown = std::make_unique<uint8_t[]>(capacity);
    if (size_ > 0) std::memcpy(grown.get() + headroom_bytes, storage_.get() + begin_, size_);
    storage_ = std::move(grown);
    capacity_ = capacity;
    begin_ = headroom_bytes;
  }

  std::unique_ptr<uint8_t[]> storage_;
  size_t capacity_ = 0;
  size_t begin_ = 0;
  size_t size_ = 0;
};

}  // namespace serrate
