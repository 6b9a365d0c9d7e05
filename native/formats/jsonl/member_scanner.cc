#include "formats/jsonl/member_scanner.h"

#include <algorithm>
#include <cstring>

#include "core/utf8.h"

#ifdef SERRATE_HAS_AVX2
#include <immintrin.h>
#endif

namespace serrate {

JsonValues JsonValues::Absent(uint32_t count, Arena& arena) {
  // An odd number of cache lines, so that arrays written side by side do not fight for one cache set.
  const size_t stride = RoundUp(count, 32) + 16;
  const JsonValues values{arena.Allocate<uint32_t>(stride), arena.Allocate<uint32_t>(stride)};
  std::fill_n(values.begins, count, 0);
  std::fill_n(values.ends, count, 0);
  return values;
}

bool MemberScanner::Matches(const Lead& lead, uint32_t at) const {
  return lead.size <= text_.size - at && std::memcmp(lead.bytes, text_.data + at, lead.size) == 0;
}

bool MemberScanner::ReadLead(JsonCursor& cursor) {
  const uint32_t begin = cursor.at;
  Lead* lead = last_->next;
  if (lead != nullptr && Matches(*lead, begin)) {
    cursor.at += lead->size;
    last_ = lead;
    return true;
  }
  JsonValue key;
  if (!cursor.ReadKey(key)) return false;
  cursor.SkipSpaces();
  const uint32_t size = cursor.at - begin;
  const std::string_view bytes = RawJson(text_.data, {begin, cursor.at});
  if (const auto known = leads_.find(bytes); known != leads_.end()) {
    last_ = last_->next = &known->second;
    return true;
  }
  key_.clear();
  AppendUnescaped(RawJson(text_.data, key), key_);
  const Lead fresh{text_.data + begin, size, size < 32 ? (1U << size) - 1 : UINT32_MAX, &place_of_(key_), lead};
  if (leads_.size() < kMostLeads) {
    last_ = last_->next = &(leads_[bytes] = fresh);
  } else {
    last_ = &(spare_ = fresh);
  }
  return true;
}

bool MemberScanner::Scan(JsonCursor& cursor, uint32_t item) {
  last_ = &start_;
  if (JsonCursor ahead = cursor; ahead.Take('}')) {
    cursor = ahead;
    return true;
  }
  do {
#ifdef SERRATE_HAS_AVX2
    if (marks_ != nullptr && TakeUsualMembers(cursor.at, item)) return true;
#endif
    if (!ReadLead(cursor)) {
      last_ = &start_;
      return false;
    }
    JsonValue value;
    if (!cursor.ReadValue(value, last_->values->traits, 1)) return false;
    last_->values->Put(item, value);
    const bool is_string = IsString(text_.data, value);
    if (is_string || value.end > value.begin) last_->leads_string = is_string;
  } while (cursor.Take(','));
  return cursor.Take('}') || cursor.Fail();
}

#ifdef SERRATE_HAS_AVX2
namespace {

SERRATE_AVX2 inline __m256i Load(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }
SERRATE_AVX2 inline __m256i Equal(__m256i bytes, char byte) { return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)); }
SERRATE_AVX2 inline uint32_t Bits(__m256i bytes) { return static_cast<uint32_t>(_mm256_movemask_epi8(bytes)); }

/// Compares all but the first 32 bytes. The text's line end differs from any of a lead, so it reads little past that.
SERRATE_AVX2 inline bool EndsAlike(const uint8_t* lead, const uint8_t* text, uint32_t size) {
  for (uint32_t at = 32; at < size; at += 32) {
    const uint32_t differing = ~Bits(_mm256_cmpeq_epi8(Load(lead + at), Load(text + at)));
    if (_bzhi_u32(differing, std::min(size - at, 32U)) != 0) return false;
  }
  return true;
}

/// Returns whether the text is ASCII. It reads into the padding.
SERRATE_AVX2 bool FindMarks(Bytes text, uint32_t* marks) {
  __m256i all = _mm256_setzero_si256();
  for (uint32_t at = 0; at < text.size; at += 32) {
    const __m256i bytes = Load(text.data + at);
    *marks++ = Bits(_mm256_or_si256(Equal(bytes, ','), Equal(bytes, '}')));
    if (text.size - at < 32) return (Bits(all) | _bzhi_u32(Bits(bytes), text.size - at)) == 0;
    all = _mm256_or_si256(all, bytes);
  }
  return Bits(all) == 0;
}

/// Nonzero unless the first `size` bytes are a string with no escapes. `size` is from 1 to 32.
SERRATE_AVX2 inline uint32_t FaultsOfString(__m256i bytes, uint32_t size) {
  const __m256i controls = _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(' ' - 1)), bytes);
  const uint32_t awkward = Bits(_mm256_or_si256(controls, Equal(bytes, '\\')));
  return (_bzhi_u32(Bits(Equal(bytes, '"')), size) ^ (1 + (1U << (size - 1)))) | _bzhi_u32(awkward, size);
}

/// Likewise, unless they are a number with no exponent. It sets `point` to the bit of any point.
SERRATE_AVX2 inline uint32_t FaultsOfNumber(__m256i bytes, uint32_t size, uint32_t& point) {
  // The digits become the ten lowest signed bytes.
  const __m256i shifted = _mm256_add_epi8(bytes, _mm256_set1_epi8(128 - '0'));
  const uint32_t digits = _bzhi_u32(Bits(_mm256_cmpgt_epi8(_mm256_set1_epi8(-128 + 10), shifted)), size);
  const uint32_t sign = Bits(Equal(bytes, '-')) & 1;
  point = _blsi_u32(Bits(Equal(bytes, '.'))) & digits >> 1;
  const uint32_t leading_zeros = Bits(Equal(bytes, '0')) & digits >> 1;
  return _bzhi_u32(~(digits | sign | point), size) | ((~digits | leading_zeros) & (1 + sign));
}

}  // namespace

SERRATE_AVX2 bool MemberScanner::TakeUsualMembers(uint32_t& place, uint32_t item) {
  constexpr uint32_t kNull = 'n' | 'u' << 8 | 'l' << 16 | 'l' << 24;
  const uint8_t* text = text_.data;
  const uint8_t* marks = marks_;
  size_t at = place;
  Lead* last = last_;
  uint8_t mark = ',';
  while (mark == ',') {
    const __m256i ahead = Load(text + at);
    Lead* lead = last->next;
    uint32_t tries = kMostAbsentKeys;
    while (lead != nullptr && (~Bits(_mm256_cmpeq_epi8(ahead, Load(lead->bytes))) & lead->mask) != 0) {
      lead = tries-- > 0 ? lead->next : nullptr;
    }
    if (lead == nullptr || (lead->size > 32 && !EndsAlike(lead->bytes, text + at, lead->size))) break;

    const size_t begin = at + lead->size;
    const auto size = static_cast<uint32_t>(_tzcnt_u64(LoadUnaligned<uint64_t>(marks + begin / 8) >> begin % 8));
    if (size - 1 >= 32) break;
    const size_t end = begin + size;
    const __m256i bytes = Load(text + begin);
    // Nulls come at random, so they are told apart without a branch.
    const uint32_t unless_null =
        0 - static_cast<uint32_t>(((LoadUnaligned<uint32_t>(text + begin) ^ kNull) | (size ^ 4)) != 0);
    JsonValue value = {static_cast<uint32_t>(begin), size};
    if (lead->leads_string) {
      if ((FaultsOfString(bytes, size) & unless_null) != 0) break;
      value = {value.begin + 1, value.begin + 1 + ((size - 2) & unless_null)};
    } else {
      uint32_t point = 0;
      if ((FaultsOfNumber(bytes, size, point) & unless_null) != 0) break;
      if (point != 0) lead->values->traits |= kFloating;
      value.end = value.begin + (size & unless_null);
    }
    mark = text[end];
    lead->values->Put(item, value);
    last = lead;
    at = end + 1;
  }
  place = at;
  last_ = last;
  return mark == '}';
}
#endif

JsonText::JsonText(Bytes text, [[maybe_unused]] InstructionSet instruction_set, [[maybe_unused]] Arena& arena)
    : bytes(text) {
#ifdef SERRATE_HAS_AVX2
  if (instruction_set >= InstructionSet::kAvx2) {
    // Eight bytes of marks are read at a time.
    auto* words = arena.Allocate<uint32_t>(text.size / 32 + 3);
    std::fill_n(words + text.size / 32, 3, 0);
    is_utf8 = FindMarks(text, words);
    marks = reinterpret_cast<const uint8_t*>(words);
  }
#endif
  is_utf8 = is_utf8 || IsUtf8(text);
}

}  // namespace serrate
