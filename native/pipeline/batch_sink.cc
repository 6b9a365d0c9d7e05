#include "pipeline/batch_sink.h"

#include <algorithm>
#include <utility>

#include "core/page_array.h"

namespace serrate {
namespace {

/// A batch for each thread to assemble, and at least enough to cover the wait for a read.
size_t BatchesAhead(uint32_t threads) { return std::max(2U, threads); }

/// A GPU's threads read on until each has about a block's encoded rows in hand. The CPU's stop there, once a batch is
/// waiting, as more would only cost page faults.
constexpr size_t kHeldBytesPerThread = size_t{16} << 20;
/// A GPU assembles small batches together, for one wait: up to a default shuffle window of them.
constexpr uint64_t kGroupRows = 131072;
constexpr size_t kMostGroupBatches = 32;

}  // namespace

BatchSink::BatchSink(Engine engine, uint32_t threads, Schedule schedule, std::optional<ShuffleOptions> shuffle,
                     DrawKey first)
    : engine_(std::move(engine)), threads_(threads), first_(std::move(first)), cutter_(std::move(schedule)) {
  if (shuffle) shuffler_.emplace(std::move(*shuffle), engine_.main.backend);
}

void BatchSink::Ask(uint64_t number, BatchRequest request) {
  is_started_ = true;
  requests_[number] = std::move(request);
  Drain();
}

void BatchSink::Accept(EncodedRows rows) {
  held_rows_ += rows.rows;
  row_bytes_ = rows.SizeBytes() / rows.rows + 1;
  if (shuffler_) {
    shuffler_->Add(rows);
  } else {
    cutter_.Add(std::move(rows));
  }
  Drain();
}

void BatchSink::Finish(const std::optional<Error>& failure) {
  is_finished_ = true;
  if (!failure_) failure_ = failure;
  if (shuffler_ && !failure_) shuffler_->Finish();
  Drain();
}

// Given threads to spare, a shuffle's next window fills while the last is handed out.
bool BatchSink::WantsInput() const {
  if (!is_started_ || is_finished_) return false;
  const bool has_room = held_rows_ * row_bytes_ < kHeldBytesPerThread * threads_;
  if (is_on_gpu_ && has_room) return true;
  if (shuffler_) return shuffler_->held_windows() < (threads_ > 2 ? 2 : 1);
  return waiting_.empty() || ((has_room || is_on_gpu_) && waiting_.size() < BatchesAhead(threads_));
}

/// Moves rows on towards their requests, and answers the requests that no batch will.
void BatchSink::Drain() {
  while (true) {
    const bool is_wanted = waiting_.size() < BatchesAhead(threads_) || requests_.contains(cut_batches_);
    if (!is_wanted && (!is_on_gpu_ || waiting_.size() >= kMostGroupBatches)) return;
    const bool has_all = is_finished_ && !(shuffler_ && shuffler_->held_windows() > 0);
    if (std::optional<CutBatch> batch = cutter_.Take(has_all && !failure_)) {
      waiting_[cut_batches_++] = std::make_shared<Waiting>(Waiting{std::move(*batch)});
    } else if (has_all) {
      break;
    } else if (std::optional<EncodedRows> shuffled =
                   shuffler_ && is_wanted ? shuffler_->TakeShuffled() : std::nullopt) {
      cutter_.Add(std::move(*shuffled));
    } else {
      return;
    }
  }
  for (auto request = requests_.lower_bound(cut_batches_); request != requests_.end();) {
    request->second.deliver({.kind = failure_ ? Delivery::kFailed : Delivery::kEnded, .failure = failure_});
    request = requests_.erase(request);
  }
}

std::map<uint64_t, BatchRequest>::const_iterator BatchSink::FindServable() const {
  return std::find_if(requests_.begin(), requests_.end(),
                      [&](const auto& request) { return waiting_.contains(request.first); });
}

bool BatchSink::HasTask() const { return FindServable() != requests_.end() || (shuffler_ && shuffler_->HasTask()); }

Sink::Task BatchSink::TakeTask() {
  const auto servable = FindServable();
  if (servable == requests_.end() && shuffler_) {
    return [this, shuffle = shuffler_->TakeTask()]() -> std::function<void()> {
      try {
        return [this, settle = shuffle()] {
          settle();
          Drain();
        };
      } catch (const std::exception&) {
        return [this, error = CurrentError()] {
          shuffler_->Abandon();
          Finish(error);
        };
      }
    };
  }
  const uint64_t number = servable->first;
  BatchRequest request = std::move(requests_.extract(servable).mapped());
  return [this, number, group = TakeGroup(number), request = std::move(request)]() -> std::function<void()> {
    Delivery delivery = Serve(number, group, request.buffer);
    // A batch that is done with is freed outside the lock.
    const size_t served = delivery.kind == Delivery::kTooSmall ? 0 : delivery.failure ? group.size() : 1;
    Group unserved(group.begin() + static_cast<ptrdiff_t>(served), group.end());
    const uint64_t source_rows = delivery.source_rows;
    // The thread that this wakes may take this one's core, so the lock must be free.
    request.deliver(std::move(delivery));
    return [this, next = number + served, unserved, source_rows] {
      for (size_t at = 0; at < unserved.size(); ++at) waiting_[next + at] = unserved[at];
      held_rows_ -= source_rows;
      Drain();
    };
  };
}

BatchSink::Group BatchSink::TakeGroup(uint64_t number) {
  Group group{std::move(waiting_.extract(number).mapped())};
  if (!is_on_gpu_ || group[0]->measured || !engine_.main.program->plan().IsPlain()) return group;
  for (uint64_t rows = group[0]->cut.rows; group.size() < kMostGroupBatches;) {
    const auto next = waiting_.find(number + group.size());
    if (next == waiting_.end() || next->second->measured) break;
    rows += next->second->cut.rows;
    if (rows > kGroupRows) break;
    group.push_back(std::move(waiting_.extract(next).mapped()));
  }
  return group;
}

Delivery BatchSink::Serve(uint64_t number, const Group& group, std::optional<std::span<uint8_t>> buffer) const {
  const auto& [backend, program] = engine_.main;
  Waiting& asked = *group[0];
  try {
    if (!asked.measured) {
      std::vector<MeasuredBatch*> batches;
      for (const std::shared_ptr<Waiting>& batch : group) {
        batches.push_back(&batch->measured.emplace(std::move(batch->cut.slices), program->plan().outputs.size()));
      }
      backend->Measure(*program, batches, {first_.key, first_.step + number, first_.pairs},
                       buffer ? Destination::kHost : Destination::kDevice);
    }
    const MeasuredBatch& batch = *asked.measured;
    if (!buffer) return {Delivery::kWritten, batch.layout, asked.cut.source_rows, std::nullopt, batch.buffer};
    if (batch.layout.size_bytes > buffer->size()) return {Delivery::kTooSmall, batch.layout};
    PreferHugePages(buffer->data(), batch.layout.size_bytes);
    backend->Write(*program, batch, buffer->data());
    return {Delivery::kWritten, batch.layout, asked.cut.source_rows};
  } catch (const std::exception&) {
    return {.kind = Delivery::kFailed, .failure = CurrentError()};
  }
}

}  // namespace serrate
