#pragma once

#include "core/bytes.h"

namespace serrate {

SERRATE_HOST_DEVICE inline bool IsUtf8Continuation(uint8_t byte) { return (byte & 0xC0) == 0x80; }

/// Writes a code point, unless `to` is null, and returns its size.
SERRATE_HOST_DEVICE inline uint32_t PutUtf8(uint32_t point, uint8_t* to) {
  const uint32_t following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  for (uint32_t at = 0; to != nullptr && at <= following; ++at) {
    const uint32_t bits = point >> (6 * (following - at));
    to[at] = static_cast<uint8_t>(at > 0 ? 0x80 | (bits & 0x3F) : following == 0 ? bits : 0xFF80U >> following | bits);
  }
  return following + 1;
}

/// Refuses overlong forms, surrogates and code points past U+10FFFF.
SERRATE_HOST_DEVICE inline bool IsUtf8(Bytes text) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  uint32_t at = 0;
  while (at < text.size) {
    if (text.size - at >= 8 && (LoadUnaligned<uint64_t>(text.data + at) & kHighBits) == 0) {
      at += 8;
      continue;
    }
    const uint8_t lead = text.data[at++];
    if (lead < 0x80) continue;
    if (lead < 0xC2 || lead > 0xF4) return false;
    const uint32_t following = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    if (text.size - at < following) return false;
    uint32_t point = lead & (0x3FU >> following);
    for (uint32_t i = 0; i < following; ++i, ++at) {
      if (!IsUtf8Continuation(text.data[at])) return false;
      point = point << 6 | (text.data[at] & 0x3FU);
    }
    const uint32_t least = following == 1 ? 0x80 : following == 2 ? 0x800 : 0x10000;
    if (point < least || point > 0x10FFFF || (point >= 0xD800 && point < 0xE000)) return false;
  }
  return true;
}

}  // namespace serrate
