#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/chunk.h"
#include "pipeline/engine.h"
#include "pipeline/split_progress.h"

namespace serrate {

/// What a pipeline's chunks are for. Only Process, Queue and the work of a task run outside the pipeline's lock.
class Sink {
 public:
  /// Does work outside the lock, and returns what to do with the result inside it.
  using Task = std::function<std::function<void()>()>;

  virtual ~Sink() = default;

  /// Called from many threads, in any order.
  virtual EncodedRows Process(const Chunk& chunk) = 0;
  /// A sink on a GPU has memory for its text. Chunks then come several at a time through Queue, and through Process
  /// only to find which of them failed.
  virtual std::shared_ptr<Memory> pinned_memory() const { return nullptr; }
  virtual PendingRows Queue(std::span<Chunk> /*chunks*/) { return {}; }
  /// Called before each Accept, with the place in its split at which that chunk starts.
  virtual void SetNextPlace(uint64_t /*split*/, const FilePlace& /*place*/) {}
  /// Called in the order of the source.
  virtual void Accept(EncodedRows rows) = 0;
  /// No more will be accepted: the source has ended, or has failed.
  virtual void Finish(const std::optional<Error>& failure) = 0;

  /// Whether more of the source should be read now.
  virtual bool WantsInput() const { return true; }
  /// How far threads may run ahead of a slow chunk within the first split.
  virtual size_t ChunksAheadPerThread() const { return 4; }
  /// Work of its own, which comes before reading.
  virtual bool HasTask() const { return false; }
  virtual Task TakeTask() { return {}; }
};

}  // namespace serrate
