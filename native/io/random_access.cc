#include "io/random_access.h"

#include <algorithm>
#include <utility>

namespace serrate {
namespace {

class LocalRandomAccess final : public RandomAccessFile {
 public:
  explicit LocalRandomAccess(const FileStamp& stamp) : file_(stamp) {}

  uint32_t AddRange(uint64_t /*begin*/, uint64_t /*end*/, uint64_t /*piece_bytes*/) override { return 0; }
  size_t ReadAt(uint32_t /*range*/, uint64_t offset, std::span<uint8_t> to) override {
    file_.Read(offset, to);
    return to.size();
  }
  bool IsRemote() const override { return false; }
  uint64_t CountArrivals() override { return 0; }

 private:
  LocalFile file_;
};

}  // namespace

std::shared_ptr<RandomAccessFile> OpenLocalRandomAccess(const FileStamp& file) {
  return std::make_shared<LocalRandomAccess>(file);
}

void RemoteFile::AwaitRequests(Listener listener) {
  const std::lock_guard lock(mutex_);
  if (requests_.empty()) {
    listener_ = std::move(listener);
  } else {
    listener(std::exchange(requests_, {}));
  }
}

void RemoteFile::Supply(uint32_t range, std::span<const uint8_t> bytes, std::shared_ptr<const void> lease) {
  const std::lock_guard lock(mutex_);
  ranges_.at(range).pieces.push_back({bytes, std::move(lease)});
  ranges_[range].is_requested = false;
  ++arrivals_;
}

uint32_t RemoteFile::AddRange(uint64_t begin, uint64_t end, uint64_t piece_bytes) {
  const std::lock_guard lock(mutex_);
  const auto number = static_cast<uint32_t>(ranges_.size());
  ranges_.push_back({begin, end, piece_bytes});
  RequestMore(number);
  return number;
}

size_t RemoteFile::ReadAt(uint32_t range, uint64_t /*offset*/, std::span<uint8_t> to) {
  const std::lock_guard lock(mutex_);
  std::deque<Piece>& pieces = ranges_[range].pieces;
  size_t filled = 0;
  while (filled < to.size() && !pieces.empty()) {
    std::span<const uint8_t>& unread = pieces.front().unread;
    const size_t size = std::min(unread.size(), to.size() - filled);
    std::copy_n(unread.data(), size, to.data() + filled);
    filled += size;
    unread = unread.subspan(size);
    if (unread.empty()) pieces.pop_front();
  }
  RequestMore(range);
  return filled;
}

uint64_t RemoteFile::CountArrivals() {
  const std::lock_guard lock(mutex_);
  return arrivals_;
}

void RemoteFile::RequestMore(uint32_t number) {
  Range& range = ranges_[number];
  if (range.is_requested || range.pieces.size() > 1 || range.requested_end == range.end) return;
  const uint64_t begin = range.requested_end;
  range.requested_end = std::min(range.end, begin + range.piece_bytes);
  range.is_requested = true;
  requests_.push_back({number, begin, range.requested_end});
  if (listener_) std::exchange(listener_, nullptr)(std::exchange(requests_, {}));
}

}  // namespace serrate
