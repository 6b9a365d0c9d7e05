#include "io/local_file.h"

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

/// Whether its attributes or its name explain a new change time. If not, it was written and its time put back.
bool WasOnlyRelabelled(const struct stat& status, const FileStamp& stamp) {
  std::string attributes = std::to_string(status.st_mode);
  for (const uint64_t number : {uint64_t{status.st_nlink}, uint64_t{status.st_uid}, uint64_t{status.st_gid}}) {
    (attributes += ' ') += std::to_string(number);
  }
  struct stat named = {};
  const bool was_moved = stat(stamp.path.c_str(), &named) != 0 || named.st_ino != status.st_ino;
  return static_cast<double>(status.st_ino) == stamp.inode && (was_moved || attributes != stamp.attributes);
}

bool Matches(const struct stat& status, const FileStamp& stamp) {
#ifdef __APPLE__
  const auto [modified, changed] = std::pair(status.st_mtimespec, status.st_ctimespec);
#else
  const auto [modified, changed] = std::pair(status.st_mtim, status.st_ctim);
#endif
  return static_cast<uint64_t>(status.st_size) == stamp.size_bytes && IsAt(modified, stamp.modified_ms) &&
         (IsAt(changed, stamp.changed_ms) || WasOnlyRelabelled(status, stamp));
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
