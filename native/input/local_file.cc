#include "input/local_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/error.h"

namespace serrate {
namespace {

Error ReadError() {
  return {ErrorCode::kIo, "the file cannot be read: " + std::generic_category().message(errno) +
                              ". Check that it is still there and readable."};
}

}  // namespace

LocalFile::~LocalFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

int LocalFile::Descriptor() {
  const std::lock_guard lock(mutex_);
  if (descriptor_ < 0) descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw ReadError();
  return descriptor_;
}

void LocalFile::Read(uint64_t offset_bytes, std::span<uint8_t> to) {
  const int descriptor = Descriptor();
  while (!to.empty()) {
    const ssize_t size = pread(descriptor, to.data(), to.size(), static_cast<off_t>(offset_bytes));
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) throw ReadError();
    if (size == 0) throw Error(ErrorCode::kIo, "the file shrank while it was read. Read it again once it is complete.");
    to = to.subspan(static_cast<size_t>(size));
    offset_bytes += static_cast<uint64_t>(size);
  }
}

}  // namespace serrate
