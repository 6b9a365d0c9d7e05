#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "fit/ranking.h"
#include "ops/vocabulary.h"

namespace serrate {

/// Reads a JSON array of [key, count] pairs, or one key a line, keeping the file's order. It is native because such
/// files pass the size of a JavaScript string, and their integer keys pass 2^53. `ranking.base` is not used.
std::shared_ptr<Vocabulary> ReadKeyFile(std::string_view text, const Ranking& ranking, bool has_integer_keys);

}  // namespace serrate
