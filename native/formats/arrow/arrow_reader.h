#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "formats/arrow/arrow_import.h"
#include "formats/split_reader.h"

namespace serrate {

/// Record batches that JavaScript supplies, cut into blocks that many threads read at once.
class ArrowReader final : public SplitReader {
 public:
  explicit ArrowReader(uint32_t block_rows) : block_rows_(block_rows) {}

  void Push(std::shared_ptr<const ArrowBatch> batch) {
    const std::lock_guard lock(mutex_);
    if (batch->rows > batch->begin) batches_.push_back(std::move(batch));
  }

  void End() {
    const std::lock_guard lock(mutex_);
    is_ended_ = true;
  }

  State Poll() override {
    const std::lock_guard lock(mutex_);
    return !batches_.empty() ? State::kReady : is_ended_ ? State::kExhausted : State::kWaiting;
  }

  void Claim() override {
    const std::lock_guard lock(mutex_);
    const uint32_t rows = batches_.front()->rows;
    next_row_ = std::max(next_row_, batches_.front()->begin);
    const uint32_t most_rows = BlockRowsOf(*batches_.front(), block_rows_);
    const uint32_t end = next_row_ + std::min(most_rows, rows - next_row_);
    claimed_[next_ticket_++] = {batches_.front(), next_row_, end, most_rows};
    next_row_ = end == rows ? 0 : end;
    if (end == rows) batches_.pop_front();
  }

  Chunk Read(uint64_t ticket, Workspace& workspace, const std::function<void()>& /*on_ready*/) override {
    std::unique_lock lock(mutex_);
    const Block block = std::move(claimed_.extract(ticket).mapped());
    lock.unlock();
    Chunk chunk = ImportRows(*block.batch, block.begin, block.end, workspace.arena);
    chunk.fullness = static_cast<double>(chunk.rows) / block.most_rows;
    chunk.batch = block.batch;
    return chunk;
  }

 private:
  struct Block {
    std::shared_ptr<const ArrowBatch> batch;
    uint32_t begin = 0;
    uint32_t end = 0;
    uint32_t most_rows = 0;
  };

  const uint32_t block_rows_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<const ArrowBatch>> batches_;
  bool is_ended_ = false;
  uint32_t next_row_ = 0;
  uint64_t next_ticket_ = 0;
  std::map<uint64_t, Block> claimed_;
};

}  // namespace serrate
