#include <optional>
#include <utility>
#include <vector>

#include "core/error.h"
#include "io/byte_stream.h"
#include "io/gzip_restarts.h"
#include "io/inflater.h"

namespace serrate {
namespace {

class GzipStream final : public ByteStream {
 public:
  GzipStream(std::shared_ptr<ByteStream> compressed, std::shared_ptr<RestartFinder> finder)
      : compressed_(std::move(compressed)), finder_(std::move(finder)) {}

  bool IsReady() override { return HasInput() || compressed_->IsReady(); }
  bool HasEnded() override { return is_ended_; }
  uint64_t SourceBytes() override { return compressed_->SourceBytes(); }

  size_t Read(std::span<uint8_t> to) override {
    Inflater& inflater = inflater_ ? *inflater_ : inflater_.emplace();
    std::span<uint8_t> room = to;
    while (!room.empty() && (HasInput() || Refill(inflater))) {
      const auto [from, into] = std::pair(unread_, room);
      const std::optional<uint8_t> unused_bits = inflater.Step(unread_, room, finder_ != nullptr);
      if (!finder_) continue;
      finder_->Follow(from.first(from.size() - unread_.size()), into.first(into.size() - room.size()), unused_bits);
    }
    return to.size() - room.size();
  }

 private:
  static constexpr size_t kInputBytes = size_t{128} << 10;

  bool HasInput() const { return !unread_.empty() || (inflater_ && inflater_->may_have_output()); }

  bool Refill(const Inflater& inflater) {
    input_.resize(kInputBytes);
    unread_ = std::span(input_).first(compressed_->Read(input_));
    if (!unread_.empty()) return true;
    is_ended_ = compressed_->HasEnded();
    if (is_ended_ && inflater.is_in_member()) {
      throw Error(ErrorCode::kBadData, "the gzip data is cut short. Copy or download the file again.");
    }
    return false;
  }

  const std::shared_ptr<ByteStream> compressed_;
  const std::shared_ptr<RestartFinder> finder_;
  /// Both are made at the first read, as many splits wait at once.
  std::optional<Inflater> inflater_;
  std::vector<uint8_t> input_;
  std::span<const uint8_t> unread_;
  bool is_ended_ = false;
};

}  // namespace

std::shared_ptr<ByteStream> OpenGzipStream(std::shared_ptr<ByteStream> compressed,
                                           std::shared_ptr<RestartFinder> finder) {
  return std::make_shared<GzipStream>(std::move(compressed), std::move(finder));
}

}  // namespace serrate
