#include "pipeline/batcher.h"

#include <algorithm>
#include <utility>

#include "core/page_array.h"

namespace serrate {
namespace {

/// A batch for each thread to assemble, and at least enough to cover the wait for a read.
size_t BatchesAhead(uint32_t threads) { return std::max(2U, threads); }

}  // namespace

Batcher::Batcher(Engine engine, uint32_t threads, Schedule schedule, std::optional<ShuffleOptions> shuffle,
                 Occasion first)
    : engine_(std::move(engine)), threads_(threads), first_(std::move(first)), cutter_(std::move(schedule)) {
  if (shuffle) shuffler_.emplace(std::move(*shuffle), engine_.main.backend);
}

void Batcher::Ask(uint64_t number, Request request) {
  requests_[number] = std::move(request);
  Drain();
}

void Batcher::Accept(EncodedRows rows) {
  if (shuffler_) {
    shuffler_->Add(rows);
  } else {
    cutter_.Add(rows);
  }
  Drain();
}

void Batcher::Finish(const std::optional<Error>& failure) {
  is_finished_ = true;
  if (!failure_) failure_ = failure;
  if (shuffler_ && !failure_) shuffler_->Finish();
  Drain();
}

// Given threads to spare, a shuffle's next window fills while the last is handed out.
bool Batcher::IsHungry() const {
  if (is_finished_) return false;
  if (shuffler_) return shuffler_->held_windows() < (threads_ > 2 ? 2 : 1);
  return waiting_.size() < BatchesAhead(threads_);
}

/// Moves rows on towards their requests, and answers the requests that no batch will.
void Batcher::Drain() {
  while (true) {
    for (; !cutter_.batches().empty(); cutter_.batches().pop_front()) {
      waiting_[cut_batches_++] = std::make_shared<Waiting>(Waiting{std::move(cutter_.batches().front())});
    }
    const bool is_wanted = waiting_.size() < BatchesAhead(threads_) || requests_.contains(cut_batches_);
    const std::optional<EncodedRows> mixed = shuffler_ && is_wanted ? shuffler_->TakeMixed() : std::nullopt;
    if (mixed) {
      cutter_.Add(*mixed);
      continue;
    }
    if (!is_finished_ || (shuffler_ && shuffler_->held_windows() > 0)) return;
    if (!failure_) cutter_.Finish();
    if (cutter_.batches().empty()) break;
  }
  for (auto request = requests_.lower_bound(cut_batches_); request != requests_.end();) {
    request->second.deliver({.kind = failure_ ? Delivery::kFailed : Delivery::kEnded, .failure = failure_});
    request = requests_.erase(request);
  }
}

std::map<uint64_t, Batcher::Request>::const_iterator Batcher::FindServable() const {
  return std::find_if(requests_.begin(), requests_.end(),
                      [&](const auto& request) { return waiting_.contains(request.first); });
}

bool Batcher::HasTask() const { return FindServable() != requests_.end() || (shuffler_ && shuffler_->HasTask()); }

Consumer::Task Batcher::TakeTask() {
  const auto servable = FindServable();
  if (servable == requests_.end() && shuffler_) {
    return [this, mix = shuffler_->TakeTask()]() -> std::function<void()> {
      try {
        return [this, settle = mix()] {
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
  Request request = std::move(requests_.extract(servable).mapped());
  std::shared_ptr<Waiting> batch = std::move(waiting_.extract(number).mapped());
  return [this, number, batch = std::move(batch), request = std::move(request)]() -> std::function<void()> {
    Delivery delivery = Serve(number, *batch, request.buffer);
    std::shared_ptr<Waiting> unserved = delivery.kind == Delivery::kTooSmall ? batch : nullptr;
    return [this, number, unserved, deliver = request.deliver, delivery = std::move(delivery)] {
      if (unserved) waiting_[number] = unserved;
      deliver(delivery);
      Drain();
    };
  };
}

Delivery Batcher::Serve(uint64_t number, Waiting& batch, std::optional<std::span<uint8_t>> buffer) const {
  const Runner& runner = engine_.main;
  try {
    const Occasion occasion{first_.key, first_.step + number, first_.pairs};
    if (!batch.measured) {
      batch.measured = runner.backend->Measure(*runner.program, std::move(batch.cut.slices), occasion);
    }
    const Layout& layout = batch.measured->layout;
    if (!buffer) {
      return {.kind = Delivery::kWritten,
              .layout = layout,
              .source_rows = batch.cut.source_rows,
              .buffer = runner.backend->AssembleInPlace(*runner.program, *batch.measured)};
    }
    if (layout.size_bytes > buffer->size()) return {Delivery::kTooSmall, layout};
    PreferHugePages(buffer->data(), layout.size_bytes);
    runner.backend->Assemble(*runner.program, *batch.measured, buffer->data());
    return {Delivery::kWritten, layout, batch.cut.source_rows};
  } catch (const std::exception&) {
    return {.kind = Delivery::kFailed, .failure = CurrentError()};
  }
}

}  // namespace serrate
