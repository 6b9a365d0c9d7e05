#include "io/zstd_decoder.h"

#include <new>
#include <string>

#include "core/error.h"

namespace serrate {
namespace {

/// A failure is the negative of one of these, whose values libzstd never changes.
constexpr size_t kWindowTooLarge = 16;
constexpr size_t kWrongDictionary = 32;
constexpr size_t kNoMemory = 64;

[[noreturn]] void Fail(const Zstd& zstd, size_t result) {
  if (-result == kNoMemory) throw std::bad_alloc();
  if (-result == kWindowTooLarge) {
    throw Error(ErrorCode::kLimit,
                "the zstd data needs a window of over 128 MiB. Compress it with --long=27 or less, or decompress it.");
  }
  if (-result == kWrongDictionary) {
    throw Error(ErrorCode::kBadData, "the zstd data needs a dictionary. Compress it without one, or decompress it.");
  }
  throw Error(ErrorCode::kBadData, std::string("the zstd data is corrupt (") + zstd.error_name(result) +
                                       "). Copy or download the file again.");
}

}  // namespace

ZstdDecoder::ZstdDecoder() {
  if (context_ == nullptr) throw std::bad_alloc();
}

void ZstdDecoder::Decode(std::span<const uint8_t>& from, std::span<uint8_t>& to) {
  while (!to.empty() && (!from.empty() || may_have_output_)) {
    Zstd::Input input{from.data(), from.size(), 0};
    Zstd::Output output{to.data(), to.size(), 0};
    const size_t result = zstd_.decompress_stream(context_, &output, &input);
    if (zstd_.is_error(result) != 0) Fail(zstd_, result);
    from = from.subspan(input.position);
    to = to.subspan(output.position);
    is_in_frame_ = result != 0;
    may_have_output_ = is_in_frame_ && to.empty();
  }
}

void ZstdDecoder::CheckEnd() const {
  if (is_in_frame_) throw Error(ErrorCode::kBadData, "the zstd data is cut short. Copy or download the file again.");
}

}  // namespace serrate
