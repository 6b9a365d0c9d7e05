#include "io/gzip_restarts.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "core/error.h"
#include "io/inflater.h"

namespace serrate {
namespace {

constexpr size_t kWindowBytes = Inflater::kWindowBytes;
/// Twice the widest spacing. Only a file with giant deflate blocks or rows has a longer span.
constexpr size_t kMostHeldBytes = size_t{16} << 20;

/// Starts a point's state. The window follows, in zlib's format.
struct StateHead {
  uint8_t last_byte;
  uint8_t unused_bits;
  /// How much of the window's end a span gives before what it inflates.
  uint16_t repeated_bytes;
  uint16_t packed_bytes;
};

std::span<const uint8_t> WindowOf(std::span<const uint8_t> text) {
  return text.last(std::min(text.size(), kWindowBytes));
}

StateHead HeadOf(const std::vector<uint8_t>& state) {
  StateHead head{};
  std::memcpy(&head, state.data(), sizeof head);
  return head;
}

std::vector<uint8_t> StateOf(std::span<const uint8_t> window, uint8_t last_byte, uint8_t unused_bits) {
  uLongf packed_bytes = compressBound(window.size());
  std::vector<uint8_t> state(sizeof(StateHead) + packed_bytes);
  if (compress2(&state[sizeof(StateHead)], &packed_bytes, window.data(), window.size(), Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  const StateHead head{last_byte, unused_bits, 0, static_cast<uint16_t>(packed_bytes)};
  std::memcpy(state.data(), &head, sizeof head);
  state.resize(sizeof head + packed_bytes);
  state.shrink_to_fit();
  return state;
}

Error Mismatch() {
  return {ErrorCode::kIncompatible,
          "the gzip data has changed or been damaged since its rows were counted. Copy or download the file again."};
}

class SpanStream final : public ByteStream {
 public:
  SpanStream(const GzipSpan& span, std::shared_ptr<ByteStream> state, std::shared_ptr<ByteStream> stored)
      : span_(span), state_(std::move(state)), stored_(std::move(stored)) {}

  bool IsReady() override {
    if (state_) return state_->IsReady();
    const bool has_text = text_left_ > 0 && (!repeated_.empty() || HasInput());
    return has_text || stored_left_ == 0 || stored_->IsReady();
  }
  size_t MostBytes() override { return text_left_; }
  bool HasEnded() override { return is_ended_; }
  uint64_t SourceBytes() override { return span_.stored_bytes - stored_left_; }

  size_t Read(std::span<uint8_t> to) override {
    if (!inflater_) inflater_ = std::make_unique<Inflater>();
    if (state_ && !TakeState()) return 0;
    to = to.first(std::min<uint64_t>(to.size(), text_left_));
    const auto repeated_bytes = std::min(std::ssize(repeated_), std::ssize(to));
    std::copy_n(repeated_.begin(), repeated_bytes, to.begin());
    repeated_.erase(repeated_.begin(), repeated_.begin() + repeated_bytes);

    std::span<uint8_t> room = to.subspan(repeated_bytes);
    while (!room.empty() && (HasInput() || Refill())) inflater_->Step(unread_, room, /*stops_at_blocks=*/false);
    text_left_ -= to.size() - room.size();
    // The checksum of a long span may still be to come.
    while (text_left_ == 0 && Refill()) continue;
    if (stored_left_ == 0 && (text_left_ == 0 || !room.empty())) End();
    return to.size() - room.size();
  }

 private:
  bool HasInput() const { return !unread_.empty() || (inflater_ && inflater_->may_have_output()); }

  /// Reads on until that much is held. False if it must wait.
  bool Hold(ByteStream& from, size_t size_bytes) {
    if (held_bytes_ >= size_bytes) return true;
    held_.resize(size_bytes);
    held_bytes_ += from.Read(std::span(held_).subspan(held_bytes_));
    if (held_bytes_ < size_bytes && from.HasEnded()) throw Mismatch();
    return held_bytes_ == size_bytes;
  }

  bool TakeState() {
    if (!Hold(*state_, sizeof(StateHead))) return false;
    const StateHead head = HeadOf(held_);
    if (!Hold(*state_, sizeof head + head.packed_bytes)) return false;
    std::vector<uint8_t> window(kWindowBytes);
    uLongf window_bytes = window.size();
    const int status = uncompress(window.data(), &window_bytes, held_.data() + sizeof head, head.packed_bytes);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK || head.unused_bits > 7 || head.repeated_bytes > window_bytes) throw Mismatch();
    window.resize(window_bytes);
    inflater_->Restart(window, head.last_byte, head.unused_bits);
    repeated_.assign(window.end() - head.repeated_bytes, window.end());
    held_bytes_ = 0;
    state_.reset();
    return true;
  }

  bool Refill() {
    if (stored_left_ == 0 || !Hold(*stored_, std::min<uint64_t>(stored_left_, kMostHeldBytes))) return false;
    unread_ = held_;
    stored_left_ -= std::exchange(held_bytes_, 0);
    crc_ = crc32_z(crc_, held_.data(), held_.size());
    if (stored_left_ == 0 && crc_ != span_.crc_after) throw Mismatch();
    return true;
  }

  /// Frees its memory now, as it may wait long for the splits before it.
  void End() {
    if (text_left_ > 0 && (span_.text_bytes != UINT64_MAX || inflater_->is_in_member())) throw Mismatch();
    is_ended_ = true;
    unread_ = {};
    held_ = std::vector<uint8_t>();
    inflater_.reset();
  }

  const GzipSpan span_;
  /// Null once it has been read.
  std::shared_ptr<ByteStream> state_;
  const std::shared_ptr<ByteStream> stored_;
  uint64_t stored_left_ = span_.stored_bytes;
  uint64_t text_left_ = span_.text_bytes;
  uint32_t crc_ = span_.crc_before;
  std::unique_ptr<Inflater> inflater_;
  std::vector<uint8_t> repeated_;
  std::vector<uint8_t> held_;
  size_t held_bytes_ = 0;
  std::span<const uint8_t> unread_;
  bool is_ended_ = false;
};

}  // namespace

bool RestartPoint::ReachBackTo(uint64_t first_byte) {
  if (text_byte - first_byte > kWindowBytes) return false;
  StateHead head = HeadOf(state);
  head.repeated_bytes = static_cast<uint16_t>(text_byte - first_byte);
  std::memcpy(state.data(), &head, sizeof head);
  return true;
}

void RestartFinder::Follow(std::span<const uint8_t> stored, std::span<const uint8_t> text,
                           std::optional<uint8_t> unused_bits) {
  if (!stored.empty()) {
    reached_.stored_byte += stored.size();
    reached_.crc = crc32_z(reached_.crc, stored.data(), stored.size());
    last_byte_ = stored.back();
  }
  reached_.text_byte += text.size();
  if (recent_.size() > 2 * kWindowBytes) recent_.erase(recent_.begin(), recent_.end() - kWindowBytes);
  text = WindowOf(text);
  recent_.insert(recent_.end(), text.begin(), text.end());
  if (!unused_bits || reached_.stored_byte < next_byte_) return;

  next_byte_ = reached_.stored_byte + spacing_bytes_;
  RestartPoint point = reached_;
  point.state = StateOf(WindowOf(recent_), last_byte_, *unused_bits);
  const std::lock_guard lock(mutex_);
  found_.push_back(std::move(point));
}

std::optional<RestartPoint> RestartFinder::TakeBefore(uint64_t text_byte) {
  const std::lock_guard lock(mutex_);
  if (found_.empty() || found_.front().text_byte >= text_byte) return std::nullopt;
  RestartPoint point = std::move(found_.front());
  found_.pop_front();
  return point;
}

std::shared_ptr<ByteStream> OpenGzipSpan(const GzipSpan& span, std::shared_ptr<ByteStream> state,
                                         std::shared_ptr<ByteStream> stored) {
  return std::make_shared<SpanStream>(span, std::move(state), std::move(stored));
}

}  // namespace serrate
