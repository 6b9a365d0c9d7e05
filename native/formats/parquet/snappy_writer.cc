#include "formats/parquet/snappy_writer.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/host_device.h"
#include "formats/parquet/write_bytes.h"

namespace serrate::parquet::writing {
namespace {

/// Matches stay within a block, so that an offset has 16 bits.
constexpr size_t kBlockBytes = 1 << 16;
constexpr int kHashBits = 13;
/// No match starts this near the end, so that words can be read and copied whole.
constexpr size_t kMarginBytes = 16;
/// The search takes longer steps after each 2^kPatienceBits misses, and so hurries through what does not compress.
constexpr int kPatienceBits = 5;
/// A block whose first bytes shrink by less than an eighth is stored as it is. Such data has many short matches, which
/// take long to find and to decode.
constexpr size_t kTrialBytes = 4096;

uint8_t* PutLiteral(const uint8_t* from, size_t size_bytes, uint8_t* to) {
  constexpr size_t kMostInTag = 60;
  if (size_bytes == 0) return to;
  if (size_bytes <= kMostInTag) {
    *to++ = (size_bytes - 1) << 2;
  } else {
    *to++ = (kMostInTag + 1) << 2;
    to = PutValue<uint16_t>(size_bytes - 1, to);
  }
  return PutBytes(from, size_bytes, to);
}

/// The same where 16 bytes can be read, whatever the size.
uint8_t* PutInnerLiteral(const uint8_t* from, size_t size_bytes, uint8_t* to) {
  if (size_bytes > kMarginBytes) return PutLiteral(from, size_bytes, to);
  *to = (size_bytes - 1) << 2;
  std::memcpy(to + 1, from, kMarginBytes);
  return to + size_bytes + (size_bytes > 0 ? 1 : 0);
}

uint8_t* PutCopy(size_t offset, size_t size_bytes, uint8_t* to) {
  constexpr size_t kMostCopyBytes = 64;
  for (; size_bytes > kMostCopyBytes; size_bytes -= kMostCopyBytes) {
    *to++ = (kMostCopyBytes - 1) << 2 | 2;
    to = PutValue<uint16_t>(offset, to);
  }
  const bool is_short = size_bytes >= 4 && size_bytes < 12 && offset < 2048;
  const uint32_t tag = is_short ? 1 | (size_bytes - 4) << 2 | offset >> 8 << 5 : 2 | (size_bytes - 1) << 2;
  PutValue<uint32_t>(tag | offset << 8, to);
  return to + (is_short ? 2 : 3);
}

size_t CountEqual(const uint8_t* earlier, const uint8_t* later, const uint8_t* end) {
  size_t count = 0;
  for (; end - later - count >= 8; count += 8) {
    const uint64_t difference = LoadUnaligned<uint64_t>(earlier + count) ^ LoadUnaligned<uint64_t>(later + count);
    if (difference != 0) return count + std::countr_zero(difference) / 8;
  }
  while (later + count < end && earlier[count] == later[count]) ++count;
  return count;
}

uint8_t* PutBlock(const uint8_t* block, size_t size_bytes, uint8_t* const begin) {
  std::array<uint16_t, 1 << kHashBits> last_seen = {};
  uint8_t* to = begin;
  size_t written = 0;
  size_t misses = 0;
  bool is_on_trial = true;
  for (size_t at = 1; at + kMarginBytes <= size_bytes;) {
    const auto word = LoadUnaligned<uint32_t>(block + at);
    uint16_t& seen = last_seen[word * 0x9E3779B1U >> (32 - kHashBits)];
    const size_t earlier = seen;
    seen = at;
    if (LoadUnaligned<uint32_t>(block + earlier) != word) {
      at += 1 + (misses >> kPatienceBits);
      misses += 1 + (misses >> kPatienceBits);
      continue;
    }
    const size_t matched = 4 + CountEqual(block + earlier + 4, block + at + 4, block + size_bytes);
    to = PutCopy(at - earlier, matched, PutInnerLiteral(block + written, at - written, to));
    written = at += matched;
    misses = 0;
    if (is_on_trial && written >= kTrialBytes) {
      if (static_cast<size_t>(to - begin) > written - written / 8) break;
      is_on_trial = false;
    }
  }
  return PutLiteral(block + written, size_bytes - written, to);
}

}  // namespace

uint8_t* PutSnappy(std::span<const uint8_t> bytes, uint8_t* to) {
  to = PutVarint(bytes.size(), to);
  for (size_t at = 0; at < bytes.size(); at += kBlockBytes) {
    to = PutBlock(bytes.data() + at, std::min(kBlockBytes, bytes.size() - at), to);
  }
  return to;
}

}  // namespace serrate::parquet::writing
