#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "io/local_file.h"

namespace serrate {

/// A file that is read at many places at once. It never blocks on another thread. Safe from many threads.
class RandomAccessFile {
 public:
  virtual ~RandomAccessFile() = default;

  /// Says that the bytes [begin, end) will be read in order, and returns the number of that range. A remote file is
  /// fetched `piece_bytes` at a time, one piece ahead.
  virtual uint32_t AddRange(uint64_t begin, uint64_t end, uint64_t piece_bytes) = 0;
  /// Reads on from `offset`, where the range's last read ended. Returns how much of `to` it filled: all of it, unless
  /// the rest has not arrived yet.
  virtual size_t ReadAt(uint32_t range, uint64_t offset, std::span<uint8_t> to) = 0;
  virtual bool IsRemote() const = 0;
  /// Goes up whenever bytes arrive.
  virtual uint64_t CountArrivals() = 0;
};

std::shared_ptr<RandomAccessFile> OpenLocalRandomAccess(const FileStamp& file);

/// A file whose bytes JavaScript fetches on request.
class RemoteFile final : public RandomAccessFile {
 public:
  struct Request {
    uint32_t range;
    uint64_t begin;
    uint64_t end;
  };
  /// It runs under a lock, so it must only pass a message on.
  using Listener = std::function<void(std::vector<Request>)>;

  /// Calls `listener` once, as soon as there are new requests. It is dropped uncalled if the file is destroyed first.
  void AwaitRequests(Listener listener);
  /// Answers a range's request, whole. The bytes are borrowed until `lease` is dropped.
  void Supply(uint32_t range, std::span<const uint8_t> bytes, std::shared_ptr<const void> lease);

  uint32_t AddRange(uint64_t begin, uint64_t end, uint64_t piece_bytes) override;
  size_t ReadAt(uint32_t range, uint64_t offset, std::span<uint8_t> to) override;
  bool IsRemote() const override { return true; }
  uint64_t CountArrivals() override;

 private:
  struct Piece {
    std::span<const uint8_t> unread;
    std::shared_ptr<const void> lease;
  };
  struct Range {
    uint64_t requested_end;
    uint64_t end;
    uint64_t piece_bytes;
    bool is_requested = false;
    std::deque<Piece> pieces;
  };

  void RequestMore(uint32_t number);

  std::mutex mutex_;
  std::deque<Range> ranges_;
  std::vector<Request> requests_;
  Listener listener_;
  uint64_t arrivals_ = 0;
};

}  // namespace serrate
