// Parquet's two ways to store integers. The bytes that they read must be followed by a GrowingBuffer's slack.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "formats/parquet/byte_cursor.h"

namespace serrate::parquet {

/// Eight values take as many bytes as one takes bits. With that width known, each is a load, a shift and a mask.
template <uint32_t kBits>
void UnpackEights(const uint8_t* __restrict from, uint32_t* __restrict to, size_t eights) {
  for (; eights > 0; --eights, from += kBits, to += 8) {
    for (uint32_t at = 0; at < 8; ++at) {
      to[at] = LoadUnaligned<uint64_t>(from + at * kBits / 8) >> at * kBits % 8 & ((uint64_t{1} << kBits) - 1);
    }
  }
}

/// By width. Dictionaries of over 2^20 entries are rare.
inline constexpr auto kUnpackEights = []<uint32_t... kBits>(std::integer_sequence<uint32_t, kBits...>) {
  return std::array{UnpackEights<kBits>...};
}(std::make_integer_sequence<uint32_t, 21>());

/// Runs of one value, and runs of bit-packed values: levels, dictionary indices and booleans.
class HybridDecoder {
 public:
  HybridDecoder() = default;
  HybridDecoder(std::span<const uint8_t> bytes, uint32_t bits) : cursor_(bytes), bits_(bits) {
    RequireValid(bits <= 32, "an index is too wide");
  }

  /// For bytes that are all one bit-packed run, with no header.
  static HybridDecoder OfPacked(std::span<const uint8_t> bytes, uint32_t bits) {
    HybridDecoder decoder({}, bits);
    decoder.packed_ = bytes.data();
    decoder.left_ = bytes.size() * 8 / bits;
    return decoder;
  }

  template <class T>
  void Decode(T* to, size_t count) {
    while (count > 0) {
      while (left_ == 0) StartRun();
      const size_t taken = std::min<uint64_t>(count, left_);
      packed_ == nullptr ? void(std::fill_n(to, taken, static_cast<T>(value_))) : Unpack(to, taken);
      to += taken;
      count -= taken;
      left_ -= taken;
    }
  }

 private:
  void StartRun() {
    const uint64_t header = cursor_.TakeVarint();
    RequireValid(header <= UINT32_MAX, "a run is too long");
    left_ = header >> 1;
    packed_ = nullptr;
    value_ = 0;
    if ((header & 1) == 0) {
      const std::span<const uint8_t> value = cursor_.Take((bits_ + 7) / 8);
      value_ = LoadUnaligned<uint32_t>(value.data()) & ((uint64_t{1} << 8 * value.size()) - 1);
      RequireValid(uint64_t{value_} >> bits_ == 0, "a run's value is too wide");
    } else if (bits_ == 0) {
      left_ *= 8;
    } else {
      // Some writers do not pad the last run.
      const std::span<const uint8_t> run = cursor_.Take(std::min<uint64_t>(left_ * bits_, cursor_.rest().size()));
      packed_ = run.data();
      next_bit_ = 0;
      left_ = run.size() * 8 / bits_;
    }
  }

  template <class T>
  void Unpack(T* to, size_t count) {
    const uint8_t* const packed = packed_;
    const uint64_t bits = bits_;
    const uint64_t mask = (uint64_t{1} << bits) - 1;
    uint64_t bit = next_bit_;
    size_t at = 0;
    const auto value_at = [=](uint64_t first_bit) {
      return static_cast<T>(LoadUnaligned<uint64_t>(packed + first_bit / 8) >> first_bit % 8 & mask);
    };
    for (; at < count && bit % 8 != 0; ++at, bit += bits) to[at] = value_at(bit);
    if constexpr (sizeof(T) == 1) {
      for (; bits == 1 && at + 8 <= count; at += 8, bit += 8) {
        // Each byte takes its own bit of the eight, and a carry moves that to its top.
        const uint64_t own = (packed[bit / 8] * uint64_t{0x0101010101010101}) & 0x8040201008040201;
        const uint64_t flags = (own + 0x7F7F7F7F7F7F7F7F) >> 7 & 0x0101010101010101;
        std::memcpy(to + at, &flags, sizeof(flags));
      }
    } else if (bits < kUnpackEights.size()) {
      const size_t eights = (count - at) / 8;
      kUnpackEights[bits](packed + bit / 8, to + at, eights);
      at += 8 * eights;
      bit += 8 * eights * bits;
    }
    for (; at < count; ++at, bit += bits) to[at] = value_at(bit);
    next_bit_ = bit;
  }

  ByteCursor cursor_;
  uint32_t bits_ = 0;
  /// Of the current run, which repeats `value_` unless it is packed.
  uint64_t left_ = 0;
  uint32_t value_ = 0;
  const uint8_t* packed_ = nullptr;
  uint64_t next_bit_ = 0;
};

/// DELTA_BINARY_PACKED: a first value, and then blocks of bit-packed differences. Sums wrap.
class DeltaDecoder {
 public:
  DeltaDecoder() = default;
  explicit DeltaDecoder(std::span<const uint8_t> bytes) : cursor_(bytes) {
    const uint64_t block_values = cursor_.TakeVarint();
    miniblocks_ = cursor_.TakeVarint();
    left_ = cursor_.TakeVarint();
    last_ = cursor_.TakeZigzag();
    miniblock_values_ = miniblocks_ == 0 ? 0 : block_values / miniblocks_;
    RequireValid(block_values <= INT32_MAX && miniblock_values_ > 0 && miniblock_values_ % 8 == 0,
                 "a block of differences has no valid size");
  }

  template <class T>
  void Decode(T* to, size_t count) {
    RequireValid(count <= left_, "a page has too few values");
    left_ -= count;
    for (T* const end = to + count; to < end;) {
      if (miniblock_left_ == 0) StartMiniblock();
      const size_t taken = std::min<uint64_t>(end - to, miniblock_left_);
      const auto [bits, least_delta] = std::pair(bits_, least_delta_);
      const uint64_t mask = bits == 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1;
      uint64_t last = last_;
      for (size_t at = 0; at < taken; ++at) {
        const uint64_t bit = next_bit_ + at * bits;
        const auto word = bits == 0 ? 0 : LoadUnaligned<unsigned __int128>(packed_.data() + bit / 8);
        last += least_delta + (static_cast<uint64_t>(word >> bit % 8) & mask);
        to[at] = static_cast<T>(last);
      }
      last_ = last;
      next_bit_ += taken * bits;
      miniblock_left_ -= taken;
      to += taken;
    }
  }

  /// The bytes that follow its values. Call it before decoding.
  std::span<const uint8_t> BytesAfter() const {
    DeltaDecoder ahead = *this;
    for (uint64_t passed = 1; passed < left_; passed += ahead.miniblock_left_) ahead.StartMiniblock();
    return ahead.cursor_.rest();
  }

 private:
  void StartMiniblock() {
    if (widths_.empty()) {
      least_delta_ = cursor_.TakeZigzag();
      widths_ = cursor_.Take(miniblocks_);
    }
    bits_ = widths_[0];
    widths_ = widths_.subspan(1);
    RequireValid(bits_ <= 64, "a difference is too wide");
    // Some writers do not pad the last miniblock.
    packed_ = cursor_.Take(std::min<uint64_t>(miniblock_values_ * bits_ / 8, cursor_.rest().size()));
    miniblock_left_ = bits_ == 0 ? miniblock_values_ : packed_.size() * 8 / bits_;
    RequireValid(miniblock_left_ > 0, "a page has too few values");
    next_bit_ = 0;
  }

  ByteCursor cursor_;
  uint64_t miniblocks_ = 0;
  uint64_t miniblock_values_ = 0;
  uint64_t left_ = 0;
  uint64_t last_ = 0;
  /// The first value is a miniblock of one difference of 0.
  uint64_t miniblock_left_ = 1;
  uint64_t least_delta_ = 0;
  uint64_t bits_ = 0;
  std::span<const uint8_t> widths_;
  std::span<const uint8_t> packed_;
  uint64_t next_bit_ = 0;
};

}  // namespace serrate::parquet
