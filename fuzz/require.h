#pragma once

#include <sanitizer/asan_interface.h>

#include <cstdio>
#include <cstdlib>

#include "core/column.h"

namespace serrate {

/// Ends the run, so that libFuzzer saves the input.
inline void Require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "Broken rule: %s.\n", rule);
  std::abort();
}

/// Operators load whole vectors from anywhere in the part of the text that leaves declare readable.
inline void RequireReadableText(const Leaves& leaves) {
  Require(leaves.first_byte <= leaves.end_byte &&
              __asan_region_is_poisoned(const_cast<uint8_t*>(leaves.data) + leaves.first_byte,
                                        leaves.end_byte - leaves.first_byte) == nullptr,
          "the readable part of a text lies in its buffer");
  for (uint32_t entry = 0; entry < leaves.entry_count; ++entry) {
    Require(leaves.first_byte <= leaves.begins[entry] && leaves.begins[entry] <= leaves.ends[entry] &&
                leaves.ends[entry] <= leaves.end_byte,
            "every span lies in the readable part of its text");
  }
}

}  // namespace serrate
