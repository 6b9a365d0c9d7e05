#include "io/inflater.h"

#include <algorithm>
#include <new>
#include <string>
#include <utility>

#include "core/error.h"

namespace serrate {
namespace {

/// zlib takes the wrapper from the size of the window.
constexpr int kInGzip = MAX_WBITS + 16;
constexpr int kUnwrapped = -MAX_WBITS;
/// A checksum and a length.
constexpr size_t kTrailerBytes = 8;
/// The parts of z_stream's `data_type`.
constexpr int kUnusedBits = 7;
constexpr int kInLastBlock = 64;
constexpr int kBetweenBlocks = 128;

}  // namespace

Inflater::Inflater() {
  if (inflateInit2(&zlib_, kInGzip) != Z_OK) throw std::bad_alloc();
}

void Inflater::Restart(std::span<const uint8_t> window, uint8_t last_byte, uint8_t unused_bits) {
  inflateReset2(&zlib_, kUnwrapped);
  inflatePrime(&zlib_, unused_bits, last_byte >> (8 - unused_bits));
  if (!window.empty() && inflateSetDictionary(&zlib_, window.data(), window.size()) != Z_OK) throw std::bad_alloc();
  is_in_member_ = is_restarted_ = true;
}

std::optional<uint8_t> Inflater::Step(std::span<const uint8_t>& from, std::span<uint8_t>& to, bool stops_at_blocks) {
  if (!is_in_member_) {
    const size_t passed_bytes = std::min(trailer_bytes_, from.size());
    trailer_bytes_ -= passed_bytes;
    from = from.subspan(passed_bytes);
    // Tape and block devices pad a file with zeros.
    while (!from.empty() && from.front() == 0) from = from.subspan(1);
    if (from.empty()) return std::nullopt;
  }
  zlib_.next_in = const_cast<uint8_t*>(from.data());
  zlib_.avail_in = static_cast<uInt>(from.size());
  zlib_.next_out = to.data();
  zlib_.avail_out = static_cast<uInt>(to.size());
  const int status = inflate(&zlib_, stops_at_blocks ? Z_BLOCK : Z_NO_FLUSH);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_OK && status != Z_BUF_ERROR && status != Z_STREAM_END) {
    throw Error(ErrorCode::kBadData, std::string("the gzip data is corrupt (") +
                                         (zlib_.msg == nullptr ? "no detail" : zlib_.msg) +
                                         "). Copy or download the file again.");
  }
  from = from.last(zlib_.avail_in);
  to = to.last(zlib_.avail_out);
  is_in_member_ = status != Z_STREAM_END;
  may_have_output_ = is_in_member_ && to.empty();
  if (!is_in_member_) {
    if (std::exchange(is_restarted_, false)) trailer_bytes_ = kTrailerBytes;
    inflateReset2(&zlib_, kInGzip);
    return std::nullopt;
  }
  if ((zlib_.data_type & (kBetweenBlocks | kInLastBlock)) != kBetweenBlocks) return std::nullopt;
  return zlib_.data_type & kUnusedBits;
}

}  // namespace serrate
