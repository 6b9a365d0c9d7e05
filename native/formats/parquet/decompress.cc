#include "formats/parquet/decompress.h"

#include <dlfcn.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <new>

#include "formats/parquet/byte_cursor.h"
#include "io/zstd.h"

namespace serrate::parquet {
namespace {

constexpr size_t kVectorBytes = 16;

/// The two may overlap.
void CopyVector(uint8_t* to, const uint8_t* from) {
  const auto vector = LoadUnaligned<std::array<uint8_t, kVectorBytes>>(from);
  std::memcpy(to, vector.data(), kVectorBytes);
}

/// Repeats what lies `offset` back. It may write a vector past the end.
void CopyMatch(uint8_t* to, size_t offset, size_t size) {
  const uint8_t* const from = to - offset;
  uint8_t* const end = to + size;
  // Each copy of a short pattern doubles it.
  for (; to < end && static_cast<size_t>(to - from) < kVectorBytes; to += to - from) CopyVector(to, from);
  for (size_t at = 0; to + at < end; at += kVectorBytes) CopyVector(to + at, from + at);
}

/// What a Snappy tag says: its low two bits are its kind, which is 0 for a literal.
struct SnappyTag {
  uint8_t size;
  /// Of the input, with the tag and any short literal.
  uint8_t step;
  uint16_t offset_top;
  /// Of the four bytes after it, those that hold an offset, or a long literal's size.
  uint32_t mask;
};

constexpr uint32_t kShortLiteralBytes = 60;

constexpr std::array<SnappyTag, 256> kSnappyTags = [] {
  std::array<SnappyTag, 256> tags = {};
  for (uint32_t tag = 0; tag < tags.size(); ++tag) {
    const uint32_t kind = tag & 3;
    const uint32_t size = kind == 1 ? 4 + (tag >> 2 & 7) : 1 + (tag >> 2);
    const uint32_t extra = kind == 0 ? std::max(size, kShortLiteralBytes) - kShortLiteralBytes : 1 << (kind - 1);
    tags[tag] = {static_cast<uint8_t>(size), static_cast<uint8_t>(1 + (extra == 0 ? size : extra)),
                 static_cast<uint16_t>(kind == 1 ? tag >> 5 << 8 : 0),
                 static_cast<uint32_t>((uint64_t{1} << 8 * extra) - 1)};
  }
  return tags;
}();

bool DecodeSnappy(std::span<const uint8_t> from, std::span<uint8_t> to) {
  ByteCursor cursor(from);
  if (cursor.TakeVarint() != to.size()) return false;
  const uint8_t* in = cursor.rest().data();
  const uint8_t* const in_end = from.data() + from.size();
  uint8_t* const out = to.data();
  size_t written = 0;
  while (in < in_end && written < to.size()) {
    const SnappyTag tag = kSnappyTags[*in];
    const size_t number = (LoadUnaligned<uint32_t>(in + 1) & tag.mask) + size_t{tag.offset_top};
    const size_t literal_mask = (*in & 3) == 0 ? SIZE_MAX : 0;
    // In columns of keys, short literals and matches come in no order that a branch could predict.
    if ((tag.size <= kVectorBytes) & (number <= written) & ((number | literal_mask) >= tag.size)) [[likely]] {
      const auto literal = reinterpret_cast<uintptr_t>(in + 1);
      const auto match = reinterpret_cast<uintptr_t>(out + written - number);
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      CopyVector(out + written, reinterpret_cast<const uint8_t*>(match ^ ((match ^ literal) & literal_mask)));
      written += tag.size;
      in += tag.step;
    } else if (literal_mask != 0) {
      const size_t size = tag.mask == 0 ? tag.size : number + 1;
      in += tag.mask == 0 ? 1 : tag.step;
      if (in > in_end || size > std::min<size_t>(in_end - in, to.size() - written)) return false;
      std::memcpy(out + written, in, size);
      written += size;
      in += size;
    } else {
      if (number == 0 || number > written || tag.size > to.size() - written) return false;
      CopyMatch(out + written, number, tag.size);
      written += tag.size;
      in += tag.step;
    }
  }
  return in == in_end && written == to.size();
}

/// One LZ4 block. Returns how much it wrote, or SIZE_MAX for damage.
size_t DecodeLz4(std::span<const uint8_t> from, std::span<uint8_t> to) {
  constexpr size_t kLeastMatch = 4;
  size_t at = 0;
  size_t written = 0;
  const auto size_from = [&](size_t size) {
    for (bool goes_on = size == 15; goes_on && at < from.size(); goes_on = from[at++] == 255) size += from[at];
    return size;
  };
  while (at < from.size()) {
    const uint8_t token = from[at++];
    const size_t literal = size_from(token >> 4);
    if (literal > std::min(from.size() - at, to.size() - written)) return SIZE_MAX;
    CopyVector(to.data() + written, from.data() + at);
    if (literal > kVectorBytes) std::memcpy(to.data() + written, from.data() + at, literal);
    at += literal;
    written += literal;
    if (from.size() - at < sizeof(uint16_t)) break;
    const size_t offset = LoadUnaligned<uint16_t>(&from[at]);
    at += sizeof(uint16_t);
    const size_t size = size_from(token & 15) + kLeastMatch;
    if (offset == 0 || offset > written || size > to.size() - written) return SIZE_MAX;
    CopyMatch(to.data() + written, offset, size);
    written += size;
  }
  return at == from.size() ? written : SIZE_MAX;
}

/// Hadoop puts a big-endian plain size before each run of blocks, and a stored size before each block.
bool DecodeHadoopLz4(std::span<const uint8_t> from, std::span<uint8_t> to) {
  const auto take_size = [&]() -> size_t {
    if (from.size() < sizeof(uint32_t)) return SIZE_MAX;
    const uint32_t size = __builtin_bswap32(LoadUnaligned<uint32_t>(from.data()));
    from = from.subspan(sizeof(uint32_t));
    return size;
  };
  while (!from.empty()) {
    size_t left = take_size();
    if (left > to.size()) return false;
    while (left > 0) {
      const size_t stored = take_size();
      const size_t written = stored > from.size() ? SIZE_MAX : DecodeLz4(from.first(stored), to.first(left));
      if (written == SIZE_MAX) return false;
      from = from.subspan(stored);
      to = to.subspan(written);
      left -= written;
    }
  }
  return to.empty();
}

/// An LZ4 frame. Its checksums are passed over.
bool DecodeLz4Frame(std::span<const uint8_t> from, std::span<uint8_t> to) {
  constexpr uint32_t kFrameMagic = 0x184D2204;
  constexpr uint32_t kIsPlain = uint32_t{1} << 31;
  enum Flag : uint8_t { kHasContentSize = 8, kHasBlockChecksums = 16 };
  ByteCursor cursor(from);
  if (cursor.TakeValue<uint32_t>() != kFrameMagic) return false;
  const auto flags = cursor.TakeValue<uint8_t>();
  cursor.Take((flags & kHasContentSize) != 0 ? 10 : 2);
  while (const auto size = cursor.TakeValue<uint32_t>()) {
    const std::span<const uint8_t> block = cursor.Take(size & ~kIsPlain);
    const size_t written = size < kIsPlain ? DecodeLz4(block, to) : block.size();
    if (written > to.size()) return false;
    if (size >= kIsPlain) std::ranges::copy(block, to.begin());
    to = to.subspan(written);
    cursor.Take((flags & kHasBlockChecksums) != 0 ? 4 : 0);
  }
  return to.empty();
}

/// One or more gzip members, or a zlib stream.
bool DecodeGzip(std::span<const uint8_t> from, std::span<uint8_t> to) {
  constexpr int kEitherHeader = MAX_WBITS + 32;
  z_stream zlib = {};
  if (inflateInit2(&zlib, kEitherHeader) != Z_OK) throw std::bad_alloc();
  zlib.next_in = const_cast<uint8_t*>(from.data());
  zlib.avail_in = static_cast<uInt>(from.size());
  zlib.next_out = to.data();
  zlib.avail_out = static_cast<uInt>(to.size());
  int status = inflate(&zlib, Z_FINISH);
  while (status == Z_STREAM_END && zlib.avail_out > 0 && inflateReset(&zlib) == Z_OK) status = inflate(&zlib, Z_FINISH);
  inflateEnd(&zlib);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  return status == Z_STREAM_END && zlib.avail_out == 0;
}

/// Node exports its decoder, but has no header for it.
bool DecodeBrotli(std::span<const uint8_t> from, std::span<uint8_t> to) {
  using Decode = int(size_t from_size, const uint8_t* from, size_t* to_size, uint8_t* to);
  static auto* const decode = reinterpret_cast<Decode*>(dlsym(RTLD_DEFAULT, "BrotliDecoderDecompress"));
  if (decode == nullptr) {
    throw Error(ErrorCode::kIo, "it is compressed with Brotli, which this build of Node hides. Use an official build.");
  }
  size_t size = to.size();
  return decode(from.size(), from.data(), &size, to.data()) == 1 && size == to.size();
}

bool DecodeZstd(std::span<const uint8_t> from, std::span<uint8_t> to) {
  const Zstd& zstd = Zstd::Load();
  const std::unique_ptr<Zstd::Context, size_t (*)(Zstd::Context*)> context(zstd.create_context(), zstd.free_context);
  if (!context) throw std::bad_alloc();
  return zstd.decompress(context.get(), to.data(), to.size(), from.data(), from.size()) == to.size();
}

bool Decode(Codec codec, std::span<const uint8_t> from, std::span<uint8_t> to) {
  switch (codec) {
    case Codec::kNone:
      if (from.size() != to.size()) return false;
      std::ranges::copy(from, to.begin());
      return true;
    case Codec::kSnappy:
      return DecodeSnappy(from, to);
    case Codec::kGzip:
      return DecodeGzip(from, to);
    case Codec::kBrotli:
      return DecodeBrotli(from, to);
    case Codec::kZstd:
      return DecodeZstd(from, to);
    case Codec::kLz4Raw:
      return DecodeLz4(from, to) == to.size();
    case Codec::kLz4Hadoop:
      // Writers never agreed on what this codec's number means.
      return DecodeHadoopLz4(from, to) || DecodeLz4(from, to) == to.size() || DecodeLz4Frame(from, to);
    case Codec::kLzo:
      break;
  }
  throw Error(ErrorCode::kBadData, std::string("the Parquet column is compressed with ") +
                                       (codec == Codec::kLzo ? "LZO" : "an unknown codec") +
                                       ", which is not supported. Write the file with Snappy or zstd.");
}

}  // namespace

void Decompress(Codec codec, std::span<const uint8_t> from, std::span<uint8_t> to) {
  // Some writers store nothing for a page of nulls, though no codec takes that for a stream.
  RequireValid(to.empty() || Decode(codec, from, to), "a page does not decompress to its size");
}

}  // namespace serrate::parquet
