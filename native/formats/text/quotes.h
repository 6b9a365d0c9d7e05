#pragma once

#include <cstddef>
#include <string_view>

namespace serrate {

/// The quote that closes the one at `opening`, or npos.
inline size_t FindClosingQuote(std::string_view text, size_t opening, bool has_backslash_escapes) {
  for (size_t at = opening + 1;; at += 2) {
    at = has_backslash_escapes ? text.find_first_of("\"\\", at) : text.find('"', at);
    if (at == text.npos || (text[at] == '"' && (at + 1 == text.size() || text[at + 1] != '"'))) return at;
  }
}

}  // namespace serrate
