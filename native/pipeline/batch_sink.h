#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "pipeline/batch_cutter.h"
#include "pipeline/shuffler.h"
#include "pipeline/sink.h"

namespace serrate {

/// The answer to a request for a batch.
struct Delivery {
  enum Kind : uint8_t {
    kWritten,
    kTooSmall,  // Ask again, with a buffer of the layout's size.
    kEnded,
    kFailed,
  };
  Kind kind = kEnded;
  Layout layout;
  uint64_t source_rows = 0;
  std::optional<Error> failure;
  /// Where the request lent no buffer.
  std::shared_ptr<Slab> buffer;
};

struct BatchRequest {
  /// With none, the batch stays in the backend's memory.
  std::optional<std::span<uint8_t>> buffer;
  std::function<void(Delivery)> deliver;
};

/// Encodes chunks, shuffles and cuts them, and writes each batch into the buffer that its request lent.
class BatchSink final : public Sink {
 public:
  /// `first` is the key of the first batch. Each later one is a step on.
  BatchSink(Engine engine, uint32_t threads, Schedule schedule, std::optional<ShuffleOptions> shuffle, DrawKey first);

  /// Asks for a batch by its number, under the pipeline's lock. Each has one request at a time.
  void Ask(uint64_t number, BatchRequest request);

  const std::shared_ptr<Backend>& backend() const { return engine_.main.backend; }

  EncodedRows Process(const Chunk& chunk) override { return engine_.Encode(chunk); }
  std::shared_ptr<Memory> pinned_memory() const override {
    return is_on_gpu_ ? engine_.gpu()->pinned_memory() : nullptr;
  }
  PendingRows Queue(std::span<Chunk> chunks) override { return engine_.Queue(chunks); }
  void Accept(EncodedRows rows) override;
  void Finish(const std::optional<Error>& failure) override;
  bool WantsInput() const override;
  bool HasTask() const override;
  Task TakeTask() override;

 private:
  struct Waiting {
    CutBatch cut;
    /// With an earlier batch, or for a request whose buffer was too small.
    std::optional<MeasuredBatch> measured;
  };

  /// Successive batches, the first of which has been asked for.
  using Group = std::vector<std::shared_ptr<Waiting>>;

  void Drain();
  std::map<uint64_t, BatchRequest>::const_iterator FindServable() const;
  Group TakeGroup(uint64_t number);
  Delivery Serve(uint64_t number, const Group& group, std::optional<std::span<uint8_t>> buffer) const;

  const Engine engine_;
  const bool is_on_gpu_ = engine_.gpu() != nullptr;
  const uint32_t threads_;
  const DrawKey first_;
  std::optional<Shuffler> shuffler_;
  BatchCutter cutter_;
  /// The rows that were accepted and have not been delivered, and the size of one of the latest.
  uint64_t held_rows_ = 0;
  size_t row_bytes_ = 0;
  uint64_t cut_batches_ = 0;
  std::map<uint64_t, std::shared_ptr<Waiting>> waiting_;
  std::map<uint64_t, BatchRequest> requests_;
  /// A GPU waits for the first request, by when there is enough input to fill its blocks.
  bool is_started_ = !is_on_gpu_;
  bool is_finished_ = false;
  std::optional<Error> failure_;
};

}  // namespace serrate
