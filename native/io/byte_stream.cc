#include "io/byte_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace serrate {
namespace {

class FileStream final : public ByteStream {
 public:
  FileStream(const FileStamp& file, uint64_t begin_byte)
      : file_(file), begin_byte_(std::min(begin_byte, file.size_bytes)), size_bytes_(file.size_bytes - begin_byte_) {}

  bool IsReady() override { return true; }
  bool HasEnded() override { return read_bytes_ == size_bytes_; }
  uint64_t SourceBytes() override { return read_bytes_; }

  size_t Read(std::span<uint8_t> to) override {
    to = to.first(std::min<uint64_t>(to.size(), size_bytes_ - read_bytes_));
    file_.Read(begin_byte_ + read_bytes_, to);
    read_bytes_ += to.size();
    return to.size();
  }

 private:
  LocalFile file_;
  const uint64_t begin_byte_;
  const uint64_t size_bytes_;
  uint64_t read_bytes_ = 0;
};

}  // namespace

std::shared_ptr<ByteStream> OpenFileStream(const FileStamp& file, uint64_t begin_byte) {
  return std::make_shared<FileStream>(file, begin_byte);
}

void PushedStream::Push(std::span<const uint8_t> bytes, std::shared_ptr<const void> lease) {
  const std::lock_guard lock(mutex_);
  if (!bytes.empty()) unread_.push_back({bytes, std::move(lease)});
}

void PushedStream::End() {
  const std::lock_guard lock(mutex_);
  is_ended_ = true;
}

bool PushedStream::IsReady() {
  const std::lock_guard lock(mutex_);
  return is_ended_ || !unread_.empty();
}

size_t PushedStream::MostBytes() {
  const std::lock_guard lock(mutex_);
  size_t size_bytes = 0;
  for (const LentBytes& lent : unread_) size_bytes += lent.bytes.size();
  return size_bytes;
}

bool PushedStream::HasEnded() {
  const std::lock_guard lock(mutex_);
  return is_ended_ && unread_.empty();
}

size_t PushedStream::Read(std::span<uint8_t> to) {
  const std::lock_guard lock(mutex_);
  size_t filled = 0;
  while (filled < to.size() && !unread_.empty()) {
    std::span<const uint8_t>& bytes = unread_.front().bytes;
    const size_t size = std::min(bytes.size(), to.size() - filled);
    std::memcpy(to.data() + filled, bytes.data(), size);
    filled += size;
    bytes = bytes.subspan(size);
    if (bytes.empty()) unread_.pop_front();
  }
  read_bytes_ += filled;
  return filled;
}

}  // namespace serrate
