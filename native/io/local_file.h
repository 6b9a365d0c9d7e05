#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <utility>

namespace serrate {

/// A regular file as it was when it was listed. Times are in milliseconds.
struct FileStamp {
  std::string path;
  uint64_t size_bytes = 0;
  double modified_ms = 0;
  double changed_ms = 0;
  double inode = 0;
  /// Its mode, count of links, owner and group, separated by spaces.
  std::string attributes;
};

/// A regular file, opened at the first read so that a long list of splits holds few descriptors. Safe from many
/// threads.
class LocalFile {
 public:
  explicit LocalFile(FileStamp stamp) : stamp_(std::move(stamp)) {}
  ~LocalFile();
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;

  /// Fills all of `to` with what the file held when it was listed, or throws.
  void Read(uint64_t offset_bytes, std::span<uint8_t> to);

 private:
  int Descriptor();

  const FileStamp stamp_;
  std::mutex mutex_;
  int descriptor_ = -1;
};

}  // namespace serrate
