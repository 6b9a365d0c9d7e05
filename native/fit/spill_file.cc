#include "fit/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/error.h"

namespace serrate {
namespace {

int OpenNameless(const std::string& folder) {
#ifdef O_TMPFILE
  if (const int made = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR); made >= 0) return made;
#endif
  std::string path = folder + "/serrate-spill-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

/// Calls pread or pwrite until all is moved. Returns 0, or the error's number.
template <class Byte, class Move>
int MoveAll(const Move& move, int descriptor, std::span<Byte> bytes, uint64_t first_unit) {
  for (size_t done = 0; done < bytes.size();) {
    const auto offset = static_cast<off_t>(first_unit * sizeof(uint64_t) + done);
    const ssize_t moved = move(descriptor, bytes.data() + done, bytes.size() - done, offset);
    if (moved == 0 || (moved < 0 && errno != EINTR)) return moved == 0 ? EIO : errno;
    if (moved > 0) done += moved;
  }
  return 0;
}

}  // namespace

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

int SpillFile::Open() {
  const std::lock_guard lock(opening_);
  if (descriptor_ < 0) descriptor_ = OpenNameless(folder_);
  if (descriptor_ < 0) Fail(errno);
  return descriptor_;
}

void SpillFile::Fail(int error_number) const {
  throw Error(ErrorCode::kIo, "the counts do not fit under memoryLimit, and spilling them to " + folder_ +
                                  " failed: " + std::generic_category().message(error_number) +
                                  ". Set TMPDIR to a folder with room, or raise memoryLimit.");
}

SpillFile::Extent SpillFile::Append(std::span<const uint64_t> units) {
  const Extent extent{units_.fetch_add(units.size()), units.size()};
  if (const int error = MoveAll(pwrite, Open(), std::as_bytes(units), extent.first_unit)) Fail(error);
  return extent;
}

void SpillFile::Read(Extent extent, std::vector<uint64_t>& units) const {
  units.resize(extent.units);
  if (const int error = MoveAll(pread, descriptor_, std::as_writable_bytes(std::span(units)), extent.first_unit)) {
    Fail(error);
  }
}

}  // namespace serrate
