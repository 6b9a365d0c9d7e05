#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace serrate {

/// Scratch space on disk. The file is made on first use and has no name, so it is gone once the process is, however
/// that ends. Safe from many threads.
class SpillFile {
 public:
  struct Extent {
    uint64_t first_unit;
    uint64_t units;
  };

  explicit SpillFile(std::string folder) : folder_(std::move(folder)) {}
  ~SpillFile();
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;

  Extent Append(std::span<const uint64_t> units);
  void Read(Extent extent, std::vector<uint64_t>& units) const;

 private:
  int Open();
  [[noreturn]] void Fail(int error_number) const;

  const std::string folder_;
  std::mutex opening_;
  std::atomic<int> descriptor_ = -1;
  std::atomic<uint64_t> units_ = 0;
};

}  // namespace serrate
