#include "pipeline/row_hashes.h"

#include <condition_variable>
#include <mutex>
#include <string>
#include <utility>

#include "core/error.h"
#include "core/random.h"
#include "ops/hash.h"
#include "pipeline/reader_decorator.h"

namespace serrate {
namespace {

class ReaderWithHashes final : public ReaderDecorator {
 public:
  ReaderWithHashes(std::shared_ptr<SplitReader> reader, std::string_view name, uint64_t first_row)
      : ReaderDecorator(std::move(reader)), name_(name), next_row_(first_row) {}

  Chunk Read(uint64_t ticket, Workspace& workspace, const std::function<void()>& on_ready) override {
    Chunk chunk;
    try {
      chunk = ReadColumns(ticket, workspace, on_ready);
    } catch (...) {
      TakeRows(ticket, 0);
      throw;
    }
    AppendRowHashes(chunk, name_, TakeRows(ticket, chunk.rows), workspace.arena);
    return chunk;
  }

 private:
  /// Gives the number of the first. Every earlier ticket is with a running thread, so the wait ends.
  uint64_t TakeRows(uint64_t ticket, uint32_t rows) {
    std::unique_lock lock(mutex_);
    turn_changed_.wait(lock, [&] { return turn_ == ticket; });
    ++turn_;
    turn_changed_.notify_all();
    return std::exchange(next_row_, next_row_ + rows);
  }

  const std::string name_;
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  uint64_t turn_ = 0;
  uint64_t next_row_;
};

}  // namespace

void AppendRowHashes(Chunk& chunk, std::string_view name, uint64_t first_row, Arena& arena) {
  const RandomKey key{Murmur64a(BytesOf(name))};
  const uint32_t rows = chunk.rows;
  auto* hashes = arena.Allocate<uint64_t>(rows);
  for (uint32_t row = 0; row < rows; ++row) hashes[row] = key[first_row + row].bits;
  chunk.columns.push_back({.rows = rows, .leaves = NumberLeaves(LeafType::kUint64, hashes, rows)});
}

std::shared_ptr<SplitReader> AddRowHashes(std::shared_ptr<SplitReader> reader, std::string_view name,
                                          uint64_t first_row) {
  return std::make_shared<ReaderWithHashes>(std::move(reader), name, first_row);
}

void RefuseRowHashes(uint64_t split) {
  Error error(ErrorCode::kBadOption,
              "random() and the folds of a target statistic go by a row's number, and this table numbers its rows anew "
              "in each reading, so rows would cross a split or see their own labels. In place of random(), use hash() "
              "of a column that tells the rows apart. For a target statistic, copy the rows to files, and fit and "
              "train on those.");
  error.split = split;
  throw std::move(error);
}

}  // namespace serrate
