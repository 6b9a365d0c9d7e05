#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "core/memory.h"

namespace serrate {

/// A block of text with room before it for the end of the previous block, and padding after it for vector loads.
class TextBuffer {
 public:
  /// Bytes past the text that may be read and written.
  static constexpr size_t kPaddingBytes = 128;

  explicit TextBuffer(std::shared_ptr<Memory> memory) : memory_(std::move(memory)) {}

  /// Forgets the text, and returns room for a new one.
  std::span<uint8_t> Open(size_t size_bytes) {
    size_ = 0;
    if (!storage_ || storage_->size_bytes() < kHeadroomBytes + size_bytes + kPaddingBytes)
      Grow(kHeadroomBytes, size_bytes);
    begin_ = kHeadroomBytes;
    return {storage_->data() + begin_, size_bytes};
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
    std::memcpy(storage_->data() + begin_, bytes.data(), bytes.size());
  }

  /// Once it has been opened.
  std::span<uint8_t> text() const { return {storage_->data() + begin_, size_}; }

 private:
  /// More than most rows.
  static constexpr size_t kHeadroomBytes = size_t{16} << 10;

  void Grow(size_t headroom_bytes, size_t room_bytes) {
    auto grown = std::make_unique<Slab>(memory_, headroom_bytes + room_bytes + kPaddingBytes);
    if (size_ > 0) std::memcpy(grown->data() + headroom_bytes, storage_->data() + begin_, size_);
    storage_ = std::move(grown);
    begin_ = headroom_bytes;
  }

  std::shared_ptr<Memory> memory_;
  std::unique_ptr<Slab> storage_;
  size_t begin_ = 0;
  size_t size_ = 0;
};

}  // namespace serrate
