#include "pipeline/pipeline.h"

#include <utility>

#include "core/thread_pool.h"

namespace serrate {
namespace {

/// How far threads that the first split cannot use may run ahead in later ones.
constexpr size_t kAheadBytesPerThread = size_t{16} << 20;
/// For a GPU, in any split: the two blocks that a thread has under way, and as much again.
constexpr size_t kGpuAheadBytesPerThread = size_t{64} << 20;

}  // namespace

void Pipeline::Add(std::shared_ptr<SplitReader> reader, SplitProgress start,
                   std::function<void(SplitProgress)> on_done) {
  Change([&](Sink&) {
    if (!is_finished_) splits_.push_back({std::move(reader), std::move(start), std::move(on_done)});
  });
}

void Pipeline::End() {
  Change([&](Sink&) { is_ended_ = true; });
}

void Pipeline::Change(const std::function<void(Sink&)>& change) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return;
  change(*sink_);
  Advance();
}

Pipeline::Progress Pipeline::progress() {
  const std::lock_guard lock(mutex_);
  return progress_;
}

void Pipeline::Close(std::shared_ptr<const void> lease) {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  close_leases_.push_back(std::move(lease));
  FreeIfIdle();
}

void Pipeline::WaitUntilIdle() {
  std::unique_lock lock(mutex_);
  became_idle_.wait(lock, [&] { return workers_ == 0; });
}

void Pipeline::FreeIfIdle() {
  if (workers_ > 0) return;
  if (is_closed_) {
    splits_.clear();
    sink_.reset();
    workspaces_.reset();
    pinned_memory_.reset();
    host_memory_.reset();
    close_leases_.clear();
  }
  became_idle_.notify_all();
}

Pipeline::Split* Pipeline::FindReadable() {
  if (is_closed_ || is_finished_) return nullptr;
  const bool is_far_ahead =
      uncommitted_bytes_ >= (IsOnGpu() ? kGpuAheadBytesPerThread : kAheadBytesPerThread) * options_.threads;
  for (Split& split : splits_) {
    const bool is_first = &split == &splits_.front();
    if (!is_first && is_far_ahead) break;
    if (split.reader->Poll() != SplitReader::State::kReady) continue;
    const bool has_many = is_first && split.results.size() >= sink_->ChunksAheadPerThread() * options_.threads;
    return has_many && (is_far_ahead || !IsOnGpu()) ? nullptr : &split;
  }
  return nullptr;
}

Pipeline::Split* Pipeline::FindWanted() { return !is_closed_ && sink_->WantsInput() ? FindReadable() : nullptr; }

bool Pipeline::HasWork() { return !is_closed_ && (sink_->HasTask() || FindWanted() != nullptr); }

void Pipeline::Advance() {
  Commit();
  Wake();
}

// One worker at a time is enough: each wakes the next once it has taken its own work.
void Pipeline::Wake() {
  if (workers_ >= options_.threads || starting_workers_ > 0 || !HasWork()) return;
  try {
    thread_pool::Post(options_.threads, [self = shared_from_this()] { self->Work(); });
    ++workers_;
    ++starting_workers_;
  } catch (const std::exception&) {
    if (workers_ == 0) throw;
  }
}

void Pipeline::Work() {
  std::unique_lock lock(mutex_);
  --starting_workers_;
  std::unique_ptr<Block> queued;
  while (queued || HasWork()) {
    try {
      !is_closed_ && sink_->HasTask() ? RunTask(lock) : RunBlocks(queued, lock);
      Commit();
      if (!queued && HasWork() && thread_pool::IsContended()) {
        thread_pool::Post(options_.threads, [self = shared_from_this()] { self->Work(); });
        ++starting_workers_;
        return;
      }
    } catch (const std::exception&) {
      if (!lock.owns_lock()) lock.lock();
      is_finished_ = false;
      Finish(CurrentError());
    }
  }
  --workers_;
  FreeIfIdle();
}

void Pipeline::RunTask(Lock& lock) {
  Sink::Task task = sink_->TakeTask();
  Wake();
  lock.unlock();
  const std::function<void()> settle = task();
  task = nullptr;
  lock.lock();
  settle();
}

// A GPU works on one block while the thread reads the next, and only then is it waited for.
void Pipeline::RunBlocks(std::unique_ptr<Block>& queued, Lock& lock) {
  Split* split = queued && thread_pool::IsContended() ? nullptr : FindWanted();
  std::unique_ptr<Block> block;
  if (split != nullptr) {
    block = ReadBlock(*split, lock);
  } else {
    lock.unlock();
  }
  if (IsOnGpu()) {
    if (block) block->Queue(*sink_);
    std::swap(block, queued);
  }
  Block::ChunkResults results = block ? block->Finish(*sink_) : Block::ChunkResults();
  block.reset();
  lock.lock();
  for (auto& [slot, result] : results) {
    uncommitted_bytes_ += result.SizeBytes();
    *slot = std::move(result);
  }
}

/// Returns unlocked.
std::unique_ptr<Block> Pipeline::ReadBlock(Split& first, Lock& lock) {
  auto block = std::make_unique<Block>();
  for (Split* split = &first; split != nullptr; split = FindReadable()) {
    const uint64_t number = split->committed_tickets + split->results.size();
    const Block::Ticket ticket{split->reader.get(), number, split->progress.NeedsRowPlaces(),
                               &split->results.emplace_back()};
    split->reader->Claim();
    Wake();
    lock.unlock();
    block->Read(ticket, NewWorkspace(), [this] {
      const std::lock_guard relock(mutex_);
      Wake();
    });
    if (!IsOnGpu() || block->IsFull()) return block;
    lock.lock();
  }
  lock.unlock();
  return block;
}

// The CPU reuses a whole workspace, which is still in cache. A GPU holds hundreds, of any size, so they share pools.
std::shared_ptr<Workspace> Pipeline::NewWorkspace() {
  if (IsOnGpu()) return std::make_shared<Workspace>(host_memory_, pinned_memory_);
  return workspaces_->Borrow();
}

void Pipeline::Commit() {
  while (!is_closed_ && !is_finished_ && !splits_.empty()) {
    Split& split = splits_.front();
    if (split.results.empty()) {
      if (split.reader->Poll() != SplitReader::State::kExhausted) return;
      split.on_done(std::move(split.progress));
      splits_.pop_front();
      continue;
    }
    std::optional<ChunkResult>& first = split.results.front();
    if (!first) return;
    ChunkResult result = std::move(*first);
    split.results.pop_front();
    ++split.committed_tickets;
    uncommitted_bytes_ -= result.SizeBytes();
    CommitResult(split, std::move(result));
  }
  if (!is_closed_ && is_ended_) Finish(std::nullopt);
}

void Pipeline::CommitResult(Split& split, ChunkResult result) {
  EncodedRows& encoded = result.encoded;
  if (!encoded.bad_rows.empty() && !options_.skips_bad_rows) {
    result.failure = encoded.errors[0];
    if (options_.can_skip && result.failure->may_skip) result.failure->message += R"( Or set onBadRow to "skip".)";
    encoded = {encoded.chunk, encoded.bad_rows[0], encoded.first_row};
  }
  for (Error& error : encoded.errors) {
    split.progress.Place(error);
    if (progress_.skipped.size() < kDescribedBadRows) progress_.skipped.push_back(error);
  }
  if (result.failure) split.progress.Place(*result.failure);
  if (encoded.rows > 0) sink_->SetNextPlace(split.progress.split, split.progress.next);
  split.progress.Pass(result);
  progress_.rows += encoded.rows - encoded.bad_rows.size();
  progress_.bad_rows += encoded.bad_rows.size() + encoded.further_bad_lines;
  progress_.filtered_rows += result.filtered_rows;
  progress_.source_bytes += result.source_bytes;
  if (encoded.rows > 0) sink_->Accept(std::move(encoded));
  if (result.failure) Finish(result.failure);
}

void Pipeline::Finish(const std::optional<Error>& failure) {
  if (!std::exchange(is_finished_, true)) sink_->Finish(failure);
}

}  // namespace serrate
