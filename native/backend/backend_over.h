#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "backend/backend.h"
#include "core/executor.h"
#include "core/object_pool.h"
#include "ops/gather.h"
#include "pipeline/assemble.h"
#include "pipeline/encode.h"
#include "sampling/expander.h"

namespace serrate {

/// Runs the shared operators on any executor. E is made from a Memory and its own Settings.
template <Executor E>
class BackendOver final : public Backend {
 public:
  BackendOver(std::shared_ptr<Memory> memory, typename E::Settings settings)
      : memory_(std::move(memory)), batch_memory_(memory_->Hoarding()), settings_(settings) {}

  Keeper keeper() override {
    return {nullptr, [this](const std::shared_ptr<const void>& owner, const void* host, size_t size_bytes) {
              return E::kUsesHostMemory ? host : Keep(owner, host, size_bytes);
            }};
  }

  std::shared_ptr<const Program> Compile(std::shared_ptr<const Plan> plan) override {
    Turn turn(*this);
    const Program::Loader loader{
        memory_, [&](void* to, const void* host, size_t size_bytes) { turn.executor().Upload(to, host, size_bytes); },
        keeper()};
    return std::make_shared<Program>(std::move(plan), loader);
  }

  Encoding Encode(const Program& program, const Chunk& chunk, const EncodeOptions& options) override {
    const auto encoded = std::make_shared<EncodedChunk>(memory_);
    Turn turn(*this);
    ChunkEncoder<E> encoder(turn.executor(), turn.lane->dictionaries, program, *encoded);
    Encoding encoding{encoded, encoder.Run(chunk, options)};
    turn.executor().Wait();
    if (options.inspect) options.inspect(encoding.bad_rows);
    return encoding;
  }

  std::shared_ptr<const EncodedChunk> Gather(std::span<const Slice> slices, std::span<const uint32_t> order) override {
    const auto gathered = std::make_shared<EncodedChunk>(memory_);
    gathered->rows = static_cast<uint32_t>(order.size());
    Pieces pieces = PiecesOf(slices, slices[0].chunk->columns.size());
    Turn turn(*this);
    E& executor = turn.executor();
    MeasurePieces(executor, pieces);
    const Selection chosen{Place(executor, order.data(), order.size()), gathered->rows};
    for (const std::vector<Piece>& own : pieces) {
      const Column joined = Concatenate(executor, own, executor.scratch());
      gathered->columns.push_back(serrate::Gather(executor, joined, chosen, gathered->arena));
      // The next column is joined in the same memory, which is still in cache.
      if constexpr (E::kUsesHostMemory) executor.Finish();
    }
    executor.Flush();
    executor.Wait();
    return gathered;
  }

  MeasuredBatch Measure(const Program& program, std::vector<Slice> slices, const Occasion& occasion) override {
    MeasuredBatch batch(std::move(slices), program.operators().size());
    Turn turn(*this);
    MeasurePieces(turn.executor(), batch.pieces);
    if (!program.plan().IsPlain()) {
      batch.store = std::make_unique<SampledStore>(memory_);
      Expander<E>(turn.executor(), program, occasion, batch).Run();
      turn.executor().Wait();
    }
    batch.layout = LayOut(program.plan(), batch);
    return batch;
  }

  void Assemble(const Program& program, const MeasuredBatch& batch, uint8_t* host_buffer) override {
    Turn turn(*this);
    E& executor = turn.executor();
    const size_t size_bytes = batch.layout.size_bytes;
    if constexpr (E::kUsesHostMemory) {
      Assembler<E>(executor, batch, host_buffer).Run(program.plan());
    } else {
      auto* buffer = Scratch<uint8_t>(executor, size_bytes);
      executor.Zero(buffer, size_bytes);  // The gaps between arrays are copied too.
      Assembler<E>(executor, batch, buffer).Run(program.plan());
      executor.Download(host_buffer, buffer, size_bytes);
    }
  }

  std::shared_ptr<DeviceBuffer> AssembleInPlace(const Program& program, const MeasuredBatch& batch) override {
    auto buffer = std::make_shared<DeviceBuffer>(batch_memory_, std::max<size_t>(batch.layout.size_bytes, 1));
    Turn turn(*this);
    turn.executor().Zero(buffer->data(), batch.layout.size_bytes);
    Assembler<E>(turn.executor(), batch, buffer->data()).Run(program.plan());
    turn.executor().Wait();
    return buffer;
  }

  void Download(const uint8_t* from, std::span<uint8_t> host) override {
    Turn(*this).executor().Download(host.data(), from, host.size());
  }

  SharedBuffer Share(const DeviceBuffer& buffer) override {
    if constexpr (E::kUsesHostMemory) {
      throw Error(ErrorCode::kDevice, R"(only a batch on a GPU can be shared. Set device to "cuda".)");
    } else {
      return Turn(*this).executor().Share(buffer.data());
    }
  }

  double TimeKernels(const Program& program, const Chunk& chunk, uint32_t runs) override {
    EncodedChunk encoded(memory_);
    Turn turn(*this);
    E& executor = turn.executor();
    Chunk placed = chunk;
    ColumnPlacer<E> place(executor);
    for (Column& column : placed.columns) column = place(column);
    std::chrono::steady_clock::time_point start;
    // The first run sends the input, and fills the pool of memory.
    for (uint32_t run = 0; run <= runs; ++run) {
      encoded.columns.clear();
      encoded.arena.Reset();
      ChunkEncoder<E>(executor, turn.lane->dictionaries, program, encoded)
          .Run(placed, EncodeOptions{.is_placed = true});
      executor.Wait();
      if (run == 0) start = std::chrono::steady_clock::now();
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  struct Lane {
    Lane(const std::shared_ptr<Memory>& memory, typename E::Settings settings) : executor(memory, settings) {}

    E executor;
    DictionaryIds dictionaries;
  };

  /// One thread's use of an executor. Declare it after the memory that its kernels write, so that they end first.
  struct Turn {
    explicit Turn(BackendOver& backend) : lane(backend.lanes_.Borrow(backend.memory_, backend.settings_)) {
      executor().Begin();
    }
    ~Turn() { executor().Finish(); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    E& executor() { return lane->executor; }

    typename ObjectPool<Lane>::Loan lane;
  };

  struct Resident {
    /// So that no other array comes to have the same address.
    std::shared_ptr<const void> owner;
    std::unique_ptr<Arena> arena;
    const void* copy;
  };

  const void* Keep(const std::shared_ptr<const void>& owner, const void* host, size_t size_bytes) {
    const std::lock_guard lock(resident_mutex_);
    if (const auto found = resident_.find(host); found != resident_.end()) return found->second.copy;
    auto arena = std::make_unique<Arena>(memory_);
    void* copy = arena->Allocate<uint8_t>(size_bytes);
    Turn(*this).executor().Upload(copy, host, size_bytes);
    resident_[host] = {owner, std::move(arena), copy};
    return copy;
  }

  const std::shared_ptr<Memory> memory_;
  /// Another process may keep a shared buffer mapped, so none is freed while the backend lives.
  const std::shared_ptr<Memory> batch_memory_;
  const typename E::Settings settings_;
  ObjectPool<Lane> lanes_;
  std::mutex resident_mutex_;
  std::map<const void*, Resident> resident_;
};

}  // namespace serrate
