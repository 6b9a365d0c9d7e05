#include <memory>
#include <utility>
#include <vector>

#include "io/byte_stream.h"
#include "io/zstd_decoder.h"

namespace serrate {
namespace {

class ZstdStream final : public ByteStream {
 public:
  explicit ZstdStream(std::shared_ptr<ByteStream> compressed) : compressed_(std::move(compressed)) {}

  bool IsReady() override { return HasInput() || compressed_->IsReady(); }
  bool HasEnded() override { return is_ended_; }
  uint64_t SourceBytes() override { return compressed_->SourceBytes(); }

  size_t Read(std::span<uint8_t> to) override {
    if (!decoder_) decoder_ = std::make_unique<ZstdDecoder>();
    std::span<uint8_t> room = to;
    while (!room.empty() && (HasInput() || Refill())) decoder_->Decode(unread_, room);
    return to.size() - room.size();
  }

 private:
  static constexpr size_t kInputBytes = size_t{128} << 10;

  bool HasInput() const { return !unread_.empty() || (decoder_ && decoder_->may_have_output()); }

  bool Refill() {
    input_.resize(kInputBytes);
    unread_ = std::span(input_).first(compressed_->Read(input_));
    if (!unread_.empty()) return true;
    is_ended_ = compressed_->HasEnded();
    if (is_ended_) std::exchange(decoder_, nullptr)->CheckEnd();
    return false;
  }

  const std::shared_ptr<ByteStream> compressed_;
  /// It holds a window, so it lasts only from the first read to the last.
  std::unique_ptr<ZstdDecoder> decoder_;
  std::vector<uint8_t> input_;
  std::span<const uint8_t> unread_;
  bool is_ended_ = false;
};

}  // namespace

std::shared_ptr<ByteStream> OpenZstdStream(std::shared_ptr<ByteStream> compressed) {
  return std::make_shared<ZstdStream>(std::move(compressed));
}

}  // namespace serrate
