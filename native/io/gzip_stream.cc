#include <zlib.h>

#include <new>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"
#include "io/byte_stream.h"

namespace serrate {
namespace {

/// Uses the zlib that Node carries.
class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(std::shared_ptr<ByteStream> compressed) : compressed_(std::move(compressed)) {}
  ~GzipStream() override {
    if (!input_.empty()) inflateEnd(&zlib_);
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;

  bool IsReady() override { return may_have_output_ || zlib_.avail_in > 0 || compressed_->IsReady(); }
  bool HasEnded() override { return is_ended_; }
  uint64_t SourceBytes() override { return compressed_->SourceBytes(); }

  size_t Read(std::span<uint8_t> to) override {
    if (input_.empty()) Start();
    zlib_.next_out = to.data();
    zlib_.avail_out = static_cast<uInt>(to.size());
    while (zlib_.avail_out > 0) {
      if (zlib_.avail_in == 0 && !may_have_output_ && !Refill()) break;
      Inflate();
    }
    return to.size() - zlib_.avail_out;
  }

 private:
  void Start() {
    constexpr int kGzipWindow = MAX_WBITS + 16;
    constexpr size_t kInputBytes = size_t{128} << 10;
    std::vector<uint8_t> input(kInputBytes);
    if (inflateInit2(&zlib_, kGzipWindow) != Z_OK) throw std::bad_alloc();
    input_ = std::move(input);
  }

  bool Refill() {
    zlib_.next_in = input_.data();
    zlib_.avail_in = static_cast<uInt>(compressed_->Read(input_));
    if (zlib_.avail_in > 0) return true;
    is_ended_ = compressed_->HasEnded();
    if (is_ended_ && is_in_member_) {
      throw Error(ErrorCode::kBadData, "the gzip data is cut short. Copy or download the file again.");
    }
    return false;
  }

  void Inflate() {
    // Tape and block devices pad a file with zeros.
    for (; !is_in_member_ && zlib_.avail_in > 0 && *zlib_.next_in == 0; --zlib_.avail_in) ++zlib_.next_in;
    if (!is_in_member_ && zlib_.avail_in == 0) return;
    const int status = inflate(&zlib_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_BUF_ERROR && status != Z_STREAM_END) {
      throw Error(ErrorCode::kBadData, std::string("the gzip data is corrupt (") +
                                           (zlib_.msg == nullptr ? "no detail" : zlib_.msg) +
                                           "). Copy or download the file again.");
    }
    is_in_member_ = status != Z_STREAM_END;
    may_have_output_ = is_in_member_ && zlib_.avail_out == 0;
    if (!is_in_member_) inflateReset(&zlib_);
  }

  const std::shared_ptr<ByteStream> compressed_;
  std::vector<uint8_t> input_;
  z_stream zlib_ = {};
  bool is_in_member_ = false;
  bool may_have_output_ = false;
  bool is_ended_ = false;
};

}  // namespace

std::shared_ptr<ByteStream> OpenGzipStream(std::shared_ptr<ByteStream> compressed) {
  return std::make_shared<GzipStream>(std::move(compressed));
}

}  // namespace serrate
