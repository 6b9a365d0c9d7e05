#include "pipeline/pipeline.h"

#include <utility>

#include "core/thread_pool.h"

namespace serrate {
namespace {

/// How far threads that the first split cannot use may run ahead in later ones.
constexpr size_t kAheadBytesPerThread = size_t{16} << 20;
/// How far threads may run ahead of a slow chunk within the first split.
constexpr size_t kAheadChunksPerThread = 4;

}  // namespace

void Pipeline::Add(std::shared_ptr<SplitReader> reader, SplitProgress start,
                   std::function<void(SplitProgress)> on_done) {
  Change([&](Consumer&) {
    if (!is_finished_) splits_.push_back({std::move(reader), std::move(start), std::move(on_done)});
  });
}

void Pipeline::End() {
  Change([&](Consumer&) { is_ended_ = true; });
}

void Pipeline::Change(const std::function<void(Consumer&)>& change) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return;
  change(*consumer_);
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
    consumer_.reset();
    workspaces_.reset();
    close_leases_.clear();
  }
  became_idle_.notify_all();
}

Pipeline::Split* Pipeline::FindReadable() {
  if (is_finished_ || !consumer_->IsHungry()) return nullptr;
  for (Split& split : splits_) {
    const bool is_first = &split == &splits_.front();
    if (!is_first && uncommitted_bytes_ >= kAheadBytesPerThread * options_.threads) break;
    if (split.reader->Poll() != SplitReader::State::kReady) continue;
    return is_first && split.products.size() >= kAheadChunksPerThread * options_.threads ? nullptr : &split;
  }
  return nullptr;
}

bool Pipeline::HasWork() { return !is_closed_ && (consumer_->HasTask() || FindReadable() != nullptr); }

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
  while (HasWork()) {
    try {
      if (consumer_->HasTask()) {
        RunTask(lock);
      } else if (Split* split = FindReadable()) {
        ReadChunk(*split, lock);
      }
      Commit();
      if (HasWork() && thread_pool::IsContended()) {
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

void Pipeline::RunTask(std::unique_lock<std::mutex>& lock) {
  Consumer::Task task = consumer_->TakeTask();
  Wake();
  lock.unlock();
  const std::function<void()> settle = task();
  task = nullptr;
  lock.lock();
  settle();
}

void Pipeline::ReadChunk(Split& split, std::unique_lock<std::mutex>& lock) {
  const uint64_t ticket = split.committed_tickets + split.products.size();
  const bool keeps_row_places = split.progress.checkpoint_rows > 0;
  std::optional<Product>& slot = split.products.emplace_back();
  split.reader->Claim();
  Wake();
  lock.unlock();

  Product product;
  try {
    const auto workspace = workspaces_->Borrow();
    const Chunk chunk = split.reader->Read(ticket, *workspace, [this] {
      const std::lock_guard relock(mutex_);
      Wake();
    });
    product = Product(chunk, keeps_row_places);
    product.encoded = consumer_->Process(chunk);
  } catch (const std::exception&) {
    product.failure = CurrentError();
  }

  lock.lock();
  uncommitted_bytes_ += product.SizeBytes();
  slot = std::move(product);
}

void Pipeline::Commit() {
  while (!is_closed_ && !is_finished_ && !splits_.empty()) {
    Split& split = splits_.front();
    if (split.products.empty()) {
      if (split.reader->Poll() != SplitReader::State::kExhausted) return;
      split.on_done(std::move(split.progress));
      splits_.pop_front();
      continue;
    }
    std::optional<Product>& first = split.products.front();
    if (!first) return;
    Product product = std::move(*first);
    split.products.pop_front();
    ++split.committed_tickets;
    uncommitted_bytes_ -= product.SizeBytes();
    CommitProduct(split, std::move(product));
  }
  if (!is_closed_ && is_ended_) Finish(std::nullopt);
}

void Pipeline::CommitProduct(Split& split, Product product) {
  EncodedRows& encoded = product.encoded;
  if (!encoded.bad_rows.empty() && !options_.skips_bad_rows) {
    product.failure = encoded.errors[0];
    encoded = {encoded.chunk, encoded.bad_rows[0]};
  }
  for (Error& error : encoded.errors) {
    split.progress.Place(error);
    if (progress_.skipped.size() < kWordedBadRows) progress_.skipped.push_back(error);
  }
  if (product.failure) split.progress.Place(*product.failure);
  split.progress.Pass(product);
  progress_.rows += encoded.rows - encoded.bad_rows.size();
  progress_.bad_rows += encoded.bad_rows.size();
  progress_.source_bytes += product.source_bytes;
  if (encoded.rows > 0) consumer_->Accept(std::move(encoded));
  if (product.failure) Finish(product.failure);
}

void Pipeline::Finish(const std::optional<Error>& failure) {
  if (!std::exchange(is_finished_, true)) consumer_->Finish(failure);
}

}  // namespace serrate
