#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "formats/split_reader.h"
#include "pipeline/sink.h"
#include "pipeline/split_progress.h"

namespace serrate {

/// The chunks that one worker reads and then processes together: one for the CPU, and for a GPU several, of any
/// splits. It is used outside the pipeline's lock. A failure goes into the result of its chunk.
class Block {
 public:
  struct Ticket {
    SplitReader* reader;
    uint64_t number;
    bool keeps_row_places;
    /// Where the pipeline wants the result.
    std::optional<ChunkResult>* slot;
  };
  using ChunkResults = std::vector<std::pair<std::optional<ChunkResult>*, ChunkResult>>;

  void Read(const Ticket& ticket, std::shared_ptr<Workspace> workspace, const std::function<void()>& on_ready);
  /// Whether a GPU has enough to go on with.
  bool IsFull() const;
  /// Gives the chunks to a sink on a GPU.
  void Queue(Sink& sink);
  ChunkResults Finish(Sink& sink);

 private:
  void Attempt(const std::function<void()>& action);

  std::vector<Ticket> tickets_;
  std::vector<std::shared_ptr<Workspace>> workspaces_;
  std::vector<Chunk> chunks_;
  double fullness_ = 0;
  std::optional<Error> device_failure_;
  /// Last, so that the GPU has finished with the rest before it is freed.
  PendingRows pending_;
};

}  // namespace serrate
