#include "formats/jsonl/paths.h"

#include <algorithm>
#include <list>

#include "core/utf8.h"

namespace serrate {
namespace {

/// Each takes memory for every row.
constexpr size_t kMostSpellings = 16;

}  // namespace

std::string JsonPaths::Folded(std::string_view key) const {
  std::string folded;
  while (!key.empty()) {
    const char byte = key[0];
    const auto starts = [&](const auto& fold) { return key.starts_with(fold.first); };
    const auto fold =
        static_cast<uint8_t>(byte) < 0x80 ? folds_.end() : std::find_if(folds_.begin(), folds_.end(), starts);
    if (fold == folds_.end()) {
      folded += byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
    } else {
      folded += fold->second;
    }
    key.remove_prefix(fold == folds_.end() ? 1 : fold->first.size());
  }
  return folded;
}

std::vector<uint32_t> JsonPaths::Add(const std::vector<JsonStep>& path, uint32_t input, bool is_kept) {
  std::vector<uint32_t> route;
  const auto enter = [&](uint32_t node, const std::string& key) {
    if (node == nodes_.size()) nodes_.push_back({key, input});
    nodes_[node].is_kept |= is_kept;
    route.push_back(node);
  };
  for (const JsonStep& step : path) {
    std::vector<uint32_t>& alike = nodes_[route.empty() ? 0 : route.back()].members[Folded(step.key)];
    const auto same = std::ranges::find_if(alike, [&](uint32_t node) { return nodes_[node].key == step.key; });
    enter(same == alike.end() ? alike.emplace_back(nodes_.size()) : *same, step.key);
    for (uint32_t list = 0; list < step.lists; ++list) {
      uint32_t& items = nodes_[route.back()].items;
      if (items == kNoIndex) items = nodes_.size();
      enter(items, "");
    }
  }
  return route;
}

/// Finds the members of one node's objects.
class JsonPaths::Search {
 public:
  Search(const JsonPaths& paths, uint32_t node, const JsonText& text, uint32_t count, Arena& arena)
      : paths_(paths),
        node_(paths.nodes_[node]),
        refuses_other_keys_(node == 0 && paths.refuses_other_keys_),
        text_(text.bytes),
        count_(count),
        arena_(arena),
        unread_(JsonValues::Absent(count, arena)),
        scanner_(text, [this](const std::string& key) -> JsonValues& { return PlaceOf(key); }) {}

  void ScanRows(Chunk& chunk, bool is_utf8) {
    for (uint32_t row = 0; row < count_; ++row) {
      const uint32_t start = chunk.row_starts[row];
      const uint32_t end = row + 1 < count_ ? chunk.row_starts[row + 1] : text_.size;
      try {
        const BrokenRow broken = is_utf8 || IsUtf8({text_.data + start, end - start})
                                     ? ScanRow(row, start)
                                     : BrokenLine(row, JsonProblem::kLineNotUtf8, kNoIndex);
        if (broken.cause == JsonProblem::kNone) continue;
        chunk.broken_rows.push_back(broken);
        for (const auto& [nodes, spellings] : spellings_) {
          for (const Spelling& spelling : spellings) spelling.values.Put(row, {});
        }
      } catch (Error& error) {
        error.row = row;
        error.line = chunk.LineOf(row);
        throw;
      }
    }
  }

  /// Returns the problem of each that is no object, if there is any.
  JsonProblem* ScanValues(const JsonValues& values) {
    JsonProblem* problems = nullptr;
    for (uint32_t item = 0; item < count_; ++item) {
      const JsonKind kind = KindOf(text_.data, values.At(item));
      JsonCursor cursor{text_.data, values.begins[item] + 1};
      if (kind == JsonKind::kObject) {
        scanner_.Scan(cursor, item);
      } else if (kind != JsonKind::kMissing) {
        Note(problems, item, JsonProblem::kPathNeedsObject);
      }
    }
    return problems;
  }

  /// Gives the nodes below what was found for them.
  void AssignToMembers(std::vector<JsonFound>& found, JsonProblem* problems) {
    for (const auto& [folded, nodes] : node_.members) {
      const std::list<Spelling>& spellings = spellings_[&nodes];
      for (const uint32_t node : nodes) {
        if (spellings.size() > 1) {
          found[node] = Choose(paths_.nodes_[node].key, spellings, problems);
        } else {
          found[node] = {.values = spellings.empty() ? JsonValues{} : spellings.front().values, .problems = problems};
        }
      }
    }
  }

  /// The items of the values that are lists. Returns how many there are.
  static uint32_t FindItems(const uint8_t* text, const JsonValues& lists, uint32_t count, JsonFound& found,
                            Arena& arena) {
    std::vector<JsonValue> items;
    found.offsets = arena.Allocate<uint32_t>(count + 1);
    found.offsets[0] = 0;
    for (uint32_t list = 0; list < count; ++list) {
      const JsonKind kind = KindOf(text, lists.At(list));
      if (kind == JsonKind::kList) {
        ForEachIn(text, lists.At(list), [&](JsonValue /*key*/, JsonValue item) {
          items.push_back(item);
          return true;
        });
      } else if (kind != JsonKind::kMissing) {
        if (found.problems == nullptr) found.problems = NoProblems(count, arena);
        found.problems[list] = JsonProblem::kPathNeedsList;
      }
      found.offsets[list + 1] = items.size();
    }
    found.values = JsonValues::Absent(items.size(), arena);
    for (uint32_t item = 0; item < items.size(); ++item) found.values.Put(item, items[item]);
    return items.size();
  }

 private:
  struct Spelling {
    std::string key;
    JsonValues values;
  };

  static JsonProblem* NoProblems(uint32_t count, Arena& arena) {
    auto* problems = arena.Allocate<JsonProblem>(count);
    std::fill_n(problems, count, JsonProblem::kNone);
    return problems;
  }

  void Note(JsonProblem*& problems, uint32_t item, JsonProblem problem) {
    if (problems == nullptr) problems = NoProblems(count_, arena_);
    problems[item] = problem;
  }

  JsonValues& PlaceOf(const std::string& key) {
    const auto member = node_.members.find(paths_.Folded(key));
    const bool is_read = member != node_.members.end();
    const auto is_kept = [&](uint32_t node) { return paths_.nodes_[node].is_kept; };
    if (refuses_other_keys_ && !(is_read && std::ranges::any_of(member->second, is_kept))) {
      throw Error(ErrorCode::kBadData, "the key " + Quoted(key) + " is in none of the first rows, so keeping " +
                                           R"("all" would leave it out. List the columns to keep.)");
    }
    if (!is_read) return unread_;
    std::list<Spelling>& spellings = spellings_[&member->second];
    const auto known = std::ranges::find(spellings, key, &Spelling::key);
    if (known != spellings.end()) return known->values;
    if (spellings.size() == kMostSpellings) {
      throw Error(ErrorCode::kLimit, "the key " + Quoted(key) + " is spelt in over " + std::to_string(kMostSpellings) +
                                         " cases. Spell it one way.");
    }
    return spellings.emplace_back(Spelling{key, JsonValues::Absent(count_, arena_)}).values;
  }

  uint32_t InputOf(const JsonValues* place) const {
    for (const auto& [nodes, spellings] : spellings_) {
      for (const Spelling& spelling : spellings) {
        if (&spelling.values == place) return paths_.nodes_[nodes->front()].input;
      }
    }
    return kNoIndex;
  }

  BrokenRow ScanRow(uint32_t row, uint32_t start) {
    JsonCursor cursor{text_.data, start};
    if (TextOf({text_.data + start, 3}) == kByteOrderMark) cursor.at += 3;
    if (!cursor.Take('{')) return BrokenLine(row, JsonProblem::kNoObject, kNoIndex);
    if (!scanner_.Scan(cursor, row)) {
      return BrokenLine(row, cursor.problem, InputOf(scanner_.last_place()), cursor.at - start);
    }
    cursor.SkipSpaces();
    return BrokenLine(row, cursor.IsAtLineEnd() ? JsonProblem::kNone : JsonProblem::kTextAfterObject, kNoIndex,
                      cursor.at - start);
  }

  /// For each object, the value under the exact key, or else under the only one in another case.
  JsonFound Choose(const std::string& key, const std::list<Spelling>& spellings, const JsonProblem* problems) {
    JsonFound chosen{JsonValues::Absent(count_, arena_)};
    for (const Spelling& spelling : spellings) chosen.values.traits |= spelling.values.traits;
    for (uint32_t item = 0; item < count_; ++item) {
      uint32_t matches = 0;
      for (const Spelling& spelling : spellings) {
        if (spelling.values.begins[item] == 0) continue;
        chosen.values.Put(item, spelling.values.At(item));
        matches = spelling.key == key ? 1 : matches + 1;
        if (spelling.key == key) break;
      }
      if (matches > 1) Note(chosen.problems, item, JsonProblem::kAmbiguousKey);
      if (problems != nullptr && problems[item] != JsonProblem::kNone) Note(chosen.problems, item, problems[item]);
    }
    return chosen;
  }

  const JsonPaths& paths_;
  const Node& node_;
  const bool refuses_other_keys_;
  const Bytes text_;
  const uint32_t count_;
  Arena& arena_;
  JsonValues unread_;
  /// For each entry of the node's members.
  std::unordered_map<const std::vector<uint32_t>*, std::list<Spelling>> spellings_;
  MemberScanner scanner_;
};

std::vector<JsonFound> JsonPaths::Find(Bytes block, Chunk& chunk, Arena& arena) const {
  const JsonText text(block, instruction_set_, arena);
  std::vector<JsonFound> found(nodes_.size());
  std::vector<uint32_t> counts(nodes_.size(), chunk.rows);
  Search rows(*this, 0, text, chunk.rows, arena);
  rows.ScanRows(chunk, text.is_utf8);
  rows.AssignToMembers(found, nullptr);
  for (uint32_t at = 1; at < nodes_.size(); ++at) {
    const Node& node = nodes_[at];
    const JsonValues& values = found[at].values;
    if (values.begins == nullptr) continue;
    if (node.items != kNoIndex) {
      counts[node.items] = Search::FindItems(block.data, values, counts[at], found[node.items], arena);
    }
    if (node.members.empty()) continue;
    Search objects(*this, at, text, counts[at], arena);
    objects.AssignToMembers(found, objects.ScanValues(values));
    for (const auto& [folded, members] : node.members) {
      for (const uint32_t member : members) counts[member] = counts[at];
    }
  }
  return found;
}

}  // namespace serrate
