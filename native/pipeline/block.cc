#include "pipeline/block.h"

#include "formats/text/cells.h"

namespace serrate {
namespace {

/// In full reads. That is about 100,000 rows of Criteo, beside which a wait and a dozen launches cost little.
constexpr double kFullBlock = 3;
/// Each chunk holds some page-locked memory, however small it is.
constexpr size_t kMostChunks = 64;

}  // namespace

void Block::Read(const Ticket& ticket, std::shared_ptr<Workspace> workspace, const std::function<void()>& on_ready) {
  Chunk chunk;
  try {
    chunk = ticket.reader->Read(ticket.number, *workspace, on_ready);
    if (ticket.keeps_row_places) FindCells(chunk);
  } catch (const std::exception&) {
    chunk = {.failure = CurrentError()};
  }
  fullness_ += chunk.fullness;
  tickets_.push_back(ticket);
  workspaces_.push_back(std::move(workspace));
  chunks_.push_back(std::move(chunk));
}

bool Block::IsFull() const { return fullness_ >= kFullBlock || chunks_.size() == kMostChunks; }

// Any failure but the GPU's own belongs to one chunk, and is met again when they are processed one by one.
void Block::Attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code == ErrorCode::kDevice) device_failure_ = error;
  }
}

void Block::Queue(Sink& sink) {
  Attempt([&] { pending_ = sink.Queue(chunks_); });
}

Block::ChunkResults Block::Finish(Sink& sink) {
  std::vector<EncodedRows> encoded;
  if (pending_) Attempt([&] { encoded = std::exchange(pending_, nullptr)(); });
  const bool is_processed = !encoded.empty();
  encoded.resize(chunks_.size());
  ChunkResults results;
  for (size_t at = 0; at < chunks_.size(); ++at) {
    Chunk& chunk = chunks_[at];
    try {
      if (device_failure_) {
        chunk.failure = device_failure_;
      } else if (!is_processed) {
        FindCells(chunk);
        encoded[at] = sink.Process(chunk);
      }
    } catch (const std::exception&) {
      chunk.failure = CurrentError();
    }
    results.emplace_back(tickets_[at].slot, ChunkResult(chunk, tickets_[at].keeps_row_places)).second.encoded =
        std::move(encoded[at]);
  }
  return results;
}

}  // namespace serrate
