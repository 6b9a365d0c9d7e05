#pragma once

#include "core/instruction_set.h"

#ifdef SERRATE_HAS_AVX2

#include <array>
#include <cstdint>
#include <cstring>

#include "core/intrinsics.h"
#include "ops/leaf_groups.h"

namespace serrate {

/// A group's validity, eight leaves at a time.
class ValidityLanes {
 public:
  ValidityLanes(const Validity& validity, uint32_t first, uint32_t count) {
    if (validity.bits == nullptr) return;
    const uint32_t bit = validity.first_bit + first;
    shift_ = bit % 8;
    std::memcpy(bytes_.data(), validity.bits + bit / 8, (shift_ + count + 7) / 8);
  }

  bool Has(uint32_t at) const { return Validity{bytes_.data(), shift_}.Has(at); }

  /// A bit for each of the leaves [at, at + 8). `at` is a multiple of 8.
  uint8_t Mask(uint32_t at) const { return LoadUnaligned<uint16_t>(bytes_.data() + at / 8) >> shift_; }

  /// All ones in the 32-bit lanes of present leaves. `at` is a multiple of 8.
  SERRATE_AVX2 __m256i Present(uint32_t at) const {
    const __m256i lane_bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    const __m256i bits = _mm256_set1_epi32(LoadUnaligned<uint16_t>(bytes_.data() + at / 8) >> shift_);
    return _mm256_cmpeq_epi32(_mm256_and_si256(bits, lane_bits), lane_bits);
  }

 private:
  std::array<uint8_t, kGroupLeaves / 8 + 2> bytes_ = {};
  uint32_t shift_ = 0;
};

/// The first 8 bytes of four cells, one cell to a 64-bit lane.
struct FourCells {
  /// What follows a shorter cell is in here too.
  __m256i bytes;
  /// Each cell's size, in bits.
  __m256i bits;
};

/// The same for eight.
struct EightCells {
  __m512i bytes;
  __m512i bits;
};

/// JoinDigits, for each lane.
SERRATE_AVX2 inline __m256i JoinDigitLanes(__m256i digits) {
  const __m256i twos = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x010A));
  const __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(0x00010064));
  return _mm256_add_epi64(_mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)), _mm256_srli_epi64(fours, 32));
}

/// Reads a group of text leaves eight at a time. A null reads as an empty cell.
class TextLanes {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the span arrays are written before they are read.
  explicit TextLanes(const LeafGroup& group)
      : data_(group.leaves.data),
        has_nulls_(group.leaves.indices == nullptr && group.leaves.validity.bits != nullptr),
        validity_(has_nulls_ ? group.leaves.validity : Validity{}, group.first, group.count),
        end_byte_(group.leaves.end_byte) {
    const Leaves& leaves = group.leaves;
    if (leaves.indices == nullptr) {
      begins_ = leaves.begins + group.first;
      ends_ = leaves.ends + group.first;
      return;
    }
    for (uint32_t at = 0; at < group.count; ++at) {
      const uint32_t entry = leaves.EntryOf(group.first + at);
      chosen_begins_[at] = entry == kNoIndex ? leaves.first_byte : leaves.begins[entry];
      chosen_ends_[at] = entry == kNoIndex ? leaves.first_byte : leaves.ends[entry];
    }
  }

  /// Loads the leaves [at, at + 8). Returns false where one is over `most_bytes`, or too near the end of the buffer.
  SERRATE_AVX2 bool Load(uint32_t at, FourCells& low, FourCells& high, int32_t most_bytes = 8) const {
    const __m256i begins = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(begins_ + at));
    __m256i sizes = _mm256_sub_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(ends_ + at)), begins);
    if (has_nulls_) sizes = _mm256_and_si256(sizes, validity_.Present(at));
    // Spans lie below 2^31, so a sign bit shows either fault.
    const __m256i spare = _mm256_sub_epi32(_mm256_set1_epi32(most_bytes), sizes);
    const __m256i room = _mm256_sub_epi32(_mm256_set1_epi32(static_cast<int32_t>(end_byte_) - most_bytes), begins);
    if (_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_or_si256(room, spare))) != 0) return false;
    const __m256i bits = _mm256_slli_epi32(sizes, 3);
    low = {LoadFour(at), _mm256_cvtepu32_epi64(_mm256_castsi256_si128(bits))};
    high = {LoadFour(at + 4), _mm256_cvtepu32_epi64(_mm256_extracti128_si256(bits, 1))};
    return true;
  }

  /// The same for cells of up to 8 bytes.
  SERRATE_AVX512 bool Load(uint32_t at, EightCells& cells) const {
    const __m256i begins = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(begins_ + at));
    const __m256i sizes = _mm256_sub_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(ends_ + at)), begins);
    const __m256i last_begin = _mm256_set1_epi32(static_cast<int32_t>(end_byte_) - 8);
    const __m256i spare =
        _mm256_or_si256(_mm256_sub_epi32(_mm256_set1_epi32(8), sizes), _mm256_sub_epi32(last_begin, begins));
    if (_mm256_movemask_ps(_mm256_castsi256_ps(spare)) != 0) return false;
    cells.bits = _mm512_maskz_cvtepu32_epi64(has_nulls_ ? validity_.Mask(at) : 0xFF, _mm256_slli_epi32(sizes, 3));
    cells.bytes = _mm512_maskz_inserti64x4(0xFF, _mm512_castsi256_si512(LoadFour(at)), LoadFour(at + 4), 1);
    return true;
  }

  /// Eight bytes of each of the leaves [at, at + 4), after skipping some. Load must have found room for them.
  /// Broadcasts and blends take the place of a gather instruction, which is microcoded on AMD's processors.
  SERRATE_AVX2 __m256i LoadFour(uint32_t at, uint32_t skipped_bytes = 0) const {
    const uint8_t* data = data_ + skipped_bytes;
    const uint32_t* begins = begins_ + at;
    const __m256i first = _mm256_blend_epi32(Broadcast(data + begins[0]), Broadcast(data + begins[1]), 0x0C);
    const __m256i second = _mm256_blend_epi32(Broadcast(data + begins[2]), Broadcast(data + begins[3]), 0xC0);
    return _mm256_blend_epi32(first, second, 0xF0);
  }

  Bytes TextAt(uint32_t at) const {
    return {data_ + begins_[at], has_nulls_ && !validity_.Has(at) ? 0 : ends_[at] - begins_[at]};
  }

 private:
  SERRATE_AVX2 static __m256i Broadcast(const uint8_t* from) {
    return _mm256_set1_epi64x(LoadUnaligned<int64_t>(from));
  }

  const uint8_t* data_;
  bool has_nulls_;
  ValidityLanes validity_;
  uint32_t end_byte_;
  std::array<uint32_t, kGroupLeaves> chosen_begins_;
  std::array<uint32_t, kGroupLeaves> chosen_ends_;
  const uint32_t* begins_ = chosen_begins_.data();
  const uint32_t* ends_ = chosen_ends_.data();
};

}  // namespace serrate

#endif
