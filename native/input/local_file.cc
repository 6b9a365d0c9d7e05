#include "input/local_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <system_error>

#include "core/error.h"

namespace serrate {
namespace {

Error ReadError() {
  return {ErrorCode::kIo, "the file cannot be read: " + std::generic_category().message(errno) +
                              ". Check that it is still there and readable."};
}

Error ChangedError() {
  return {ErrorCode::kIo, "the file changed while it was read. Read it again once it is complete."};
}

/// To a microsecond, which a double of milliseconds holds.
bool IsAt(const timespec& time, double ms) {
  return std::abs(static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6 - ms) < 1e-3;
}

/// A file that has lost its last name was changed by that alone, and is still whole.
bool Matches(const struct stat& status, const FileStamp& stamp) {
#ifdef __APPLE__
  const auto [modified, changed] = std::pair(status.st_mtimespec, status.st_ctimespec);
#else
  const auto [modified, changed] = std::pair(status.st_mtim, status.st_ctim);
#endif
  return static_cast<uint64_t>(status.st_size) == stamp.size_bytes && IsAt(modified, stamp.modified_ms) &&
         (status.st_nlink == 0 || IsAt(changed, stamp.changed_ms));
}

}  // namespace

LocalFile::~LocalFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

int LocalFile::Descriptor() {
  const std::lock_guard lock(mutex_);
  if (descriptor_ < 0) descriptor_ = open(stamp_.path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw ReadError();
  return descriptor_;
}

void LocalFile::Read(uint64_t offset_bytes, std::span<uint8_t> to) {
  const int descriptor = Descriptor();
  while (!to.empty()) {
    const ssize_t size = pread(descriptor, to.data(), to.size(), static_cast<off_t>(offset_bytes));
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) throw ReadError();
    if (size == 0) throw ChangedError();
    to = to.subspan(static_cast<size_t>(size));
    offset_bytes += static_cast<uint64_t>(size);
  }
  struct stat status = {};
  if (fstat(descriptor, &status) != 0) throw ReadError();
  if (!Matches(status, stamp_)) throw ChangedError();
}

}  // namespace serrate
