#pragma once

#include <cstdint>
#include <functional>

#include "core/arena.h"
#include "core/chunk.h"
#include "formats/text/text_buffer.h"

namespace serrate {

/// The memory that one chunk is read into. The chunk borrows it until the next read.
struct Workspace {
  /// With page-locked memory, text is read into that, and left raw where a GPU can find its cells.
  explicit Workspace(const std::shared_ptr<Memory>& memory = MakeHostMemory(),
                     const std::shared_ptr<Memory>& pinned_memory = nullptr)
      : is_for_gpu(pinned_memory != nullptr), arena(memory), text(is_for_gpu ? pinned_memory : memory) {}

  const bool is_for_gpu;
  Arena arena;
  TextBuffer text;
};

/// Reads one split of a source as a series of chunks, numbered by their tickets from 0. Safe from many threads.
class SplitReader {
 public:
  enum class State : uint8_t {
    kReady,
    kWaiting,    // For another thread's read, or for data to be pushed.
    kExhausted,  // Every ticket has been claimed.
  };

  virtual ~SplitReader() = default;

  virtual State Poll() = 0;
  /// Takes the next ticket. Only the pipeline calls it, under its lock, straight after Poll said kReady.
  virtual void Claim() = 0;
  /// Reads a claimed ticket's chunk, which may be empty. A reader that was waiting for this read calls `on_ready` as
  /// soon as the next may start.
  virtual Chunk Read(uint64_t ticket, Workspace& workspace, const std::function<void()>& on_ready) = 0;
};

}  // namespace serrate
