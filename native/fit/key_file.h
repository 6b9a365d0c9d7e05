#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "fit/ranking.h"
#include "ops/vocabulary.h"

namespace serrate {

/// Reads keys with or without counts, as JSON or as lines, keeping the file's order. It is native because such
/// files pass the size of a JavaScript string, and their integer keys pass 2^53. `ranking.base` is not used.
std::shared_ptr<Vocabulary> ReadKeyFile(std::string_view text, const Ranking& ranking, KeyType key_type);

}  // namespace serrate
