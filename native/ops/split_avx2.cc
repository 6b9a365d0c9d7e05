#include <bit>

#include "ops/avx2.h"

#ifdef SERRATE_HAS_AVX2

#include <immintrin.h>

namespace serrate {
namespace {

constexpr uint32_t kWindowBytes = 32;

bool SplitsAtOneByte(const SplitRule& rule) { return rule.leaves.type == LeafType::kText && rule.separator.size == 1; }

/// Whether whole windows over a text stay within the bytes that may be read.
bool HasRoom(const Leaves& leaves, Bytes text) {
  return text.size > 0 && text.data + text.size + kWindowBytes <= leaves.data + leaves.end_byte;
}

/// A bit for each separator in the window at `at`.
SERRATE_AVX2 inline uint32_t SeparatorsIn(Bytes text, uint32_t at, __m256i separator) {
  const __m256i window = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text.data + at));
  const auto found = static_cast<uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(window, separator)));
  return text.size - at >= kWindowBytes ? found : _bzhi_u32(found, text.size - at);
}

SERRATE_AVX2 void CountTokens(uint32_t count, const CountTokensKernel& kernel) {
  const SplitRule rule = kernel.rule;
  const __m256i separator = _mm256_set1_epi8(static_cast<char>(rule.separator.data[0]));
  for (uint32_t leaf = 0; leaf < count; ++leaf) {
    const Bytes text = rule.leaves.TextAt(leaf);
    if (!HasRoom(rule.leaves, text) || !rule.HasTokens(TextValue(text))) {
      kernel(leaf);
      continue;
    }
    uint32_t tokens = 1;
    for (uint32_t at = 0; at < text.size; at += kWindowBytes)
      tokens += std::popcount(SeparatorsIn(text, at, separator));
    kernel.counts[leaf] = tokens;
  }
}

SERRATE_AVX2 void FillTokens(uint32_t count, const FillTokensKernel& shared) {
  // Each window writes this many ends whether it has them or not, which spares a mispredicted branch.
  constexpr uint32_t kBlindWrites = 5;
  const FillTokensKernel kernel = shared;
  const Leaves& leaves = kernel.rule.leaves;
  const __m256i separator = _mm256_set1_epi8(static_cast<char>(kernel.rule.separator.data[0]));
  const uint32_t total = kernel.offsets[count];
  for (uint32_t leaf = 0; leaf < count; ++leaf) {
    const Bytes text = leaves.TextAt(leaf);
    const uint32_t first = kernel.offsets[leaf];
    const uint32_t end = kernel.offsets[leaf + 1];
    if (first == end || end + kBlindWrites > total || !HasRoom(leaves, text)) {
      kernel(leaf);
      continue;
    }
    const auto base = static_cast<uint32_t>(text.data - leaves.data);
    uint32_t* ends = kernel.ends + first;
    for (uint32_t at = 0; at < text.size; at += kWindowBytes) {
      uint32_t found = SeparatorsIn(text, at, separator);
      const uint32_t separators = std::popcount(found);
      for (uint32_t i = 0; i < kBlindWrites; ++i, found = _blsr_u32(found)) ends[i] = base + at + _tzcnt_u32(found);
      for (uint32_t i = kBlindWrites; found != 0; ++i, found = _blsr_u32(found))
        ends[i] = base + at + _tzcnt_u32(found);
      ends += separators;
    }
    *ends = base + text.size;
    kernel.begins[first] = base;
    for (size_t token = first + 1; token < end; ++token) kernel.begins[token] = kernel.ends[token - 1] + 1;
  }
}

}  // namespace

bool RunAvx2Twin(uint32_t count, const CountTokensKernel& kernel) {
  if (!SplitsAtOneByte(kernel.rule)) return false;
  CountTokens(count, kernel);
  return true;
}

bool RunAvx2Twin(uint32_t count, const FillTokensKernel& kernel) {
  if (!SplitsAtOneByte(kernel.rule)) return false;
  FillTokens(count, kernel);
  return true;
}

}  // namespace serrate

#endif
