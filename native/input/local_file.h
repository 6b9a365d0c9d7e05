#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <utility>

namespace serrate {

/// A regular file, opened at the first read so that a long list of splits holds few descriptors. Safe from many
/// threads.
class LocalFile {
 public:
  explicit LocalFile(std::string path) : path_(std::move(path)) {}
  ~LocalFile();
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;

  /// Fills all of `to`, or throws.
  void Read(uint64_t offset_bytes, std::span<uint8_t> to);

 private:
  int Descriptor();

  const std::string path_;
  std::mutex mutex_;
  int descriptor_ = -1;
};

}  // namespace serrate
