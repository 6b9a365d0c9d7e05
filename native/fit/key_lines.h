#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

namespace serrate {

/// Reads a key file that is not JSON: a key a line, or keys and counts under a header. `keep` gets each key, its count
/// or kNoCount, and where its line starts. Lines that could be either are refused.
void ReadKeyLines(std::string_view text, const std::function<void(std::string_view, int64_t, size_t)>& keep);

}  // namespace serrate
