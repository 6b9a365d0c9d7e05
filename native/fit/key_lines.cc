#include "fit/key_lines.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "core/error.h"
#include "ops/vocabulary.h"

namespace serrate {
namespace {

constexpr const char* kCure =
    R"(Put a header such as key,count above keys and counts, or list the keys as JSON: ["a", "b"].)";

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Calls `use` with each line that is not blank, trimmed, until it returns false. Returns whether it never did.
template <class Use>
bool AllLines(std::string_view text, const Use& use) {
  for (size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    for (end = at; end < text.size() && text[end] != '\n' && text[end] != '\r';) ++end;
    const std::string_view line = Trimmed(text.substr(at, end - at));
    if (!line.empty() && !use(line)) return false;
  }
  return true;
}

std::optional<int64_t> CountIn(std::string_view cell) {
  cell = Trimmed(cell);
  int64_t count = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), count);
  return error == std::errc() && end == cell.data() + cell.size() && count >= 0 ? std::optional(count) : std::nullopt;
}

std::optional<int64_t> CountAfter(std::string_view line, char mark) {
  return line.rfind(mark) == line.npos ? std::nullopt : CountIn(line.substr(line.rfind(mark) + 1));
}

std::optional<int64_t> CountBefore(std::string_view line, char mark) {
  return line.find(mark) == line.npos ? std::nullopt : CountIn(line.substr(0, line.find(mark)));
}

/// Whether every line has a number in that place. Beside a space they must fall, as names such as `item 2` have one
/// too.
template <class Find>
bool HasColumnOfNumbers(std::string_view lines, char mark, const Find& find) {
  int64_t last = INT64_MAX;
  size_t rows = 0;
  const bool has_all = AllLines(lines, [&](std::string_view line) {
    const std::optional<int64_t> number = find(line, mark);
    ++rows;
    return number && (mark != ' ' || *number <= std::exchange(last, *number));
  });
  return has_all && rows >= (mark == ' ' ? 3 : 1);
}

bool IsQuoted(std::string_view cell) { return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"'; }

std::string Unquoted(std::string_view cell) {
  if (!IsQuoted(cell)) return std::string(cell);
  std::string key;
  for (size_t at = 1; at + 1 < cell.size(); at += cell[at] == '"' ? 2 : 1) key += cell[at];
  return key;
}

/// pandas names the second column `count`, or before version 2 leaves the first unnamed.
bool IsCountHeader(std::string_view line, char mark) {
  if (std::count(line.begin(), line.end(), mark) != 1) return false;
  const std::string name = Unquoted(Trimmed(line.substr(line.find(mark) + 1)));
  return parsing::Spells(BytesOf(name), "count") || (line[0] == mark && !CountIn(name));
}

}  // namespace

void ReadKeyLines(std::string_view text, const std::function<void(std::string_view, int64_t, size_t)>& keep) {
  const auto refuse = [&](std::string_view line, const std::string& problem) {
    Error error(ErrorCode::kBadData, Quoted(line) + " " + problem);
    error.line = 1 + std::count(text.data(), line.data(), '\n');
    throw std::move(error);
  };
  std::string_view first;
  if (AllLines(text, [&](std::string_view line) { return (first = line).empty(); })) {
    throw Error(ErrorCode::kBadData,
                "the file holds no keys. Write it again, or remove \"file\" to fit the vocabulary.");
  }
  const std::string_view rest = text.substr(first.data() + first.size() - text.data());
  for (const char mark : {',', '\t', ';', '|', ' '}) {
    if (mark != ' ' && IsCountHeader(first, mark)) {
      AllLines(rest, [&](std::string_view line) {
        const std::optional<int64_t> count = CountAfter(line, mark);
        if (!count) refuse(line, "is not a key and its count. Correct the line.");
        keep(Unquoted(Trimmed(line.substr(0, line.rfind(mark)))), *count, line.data() - text.data());
        return true;
      });
      return;
    }
    // The first line may be a header of any other names.
    const std::string_view rows =
        first.find(mark) != first.npos && Trimmed(rest).size() > 2 && mark != ' ' ? rest : text;
    if (HasColumnOfNumbers(rows, mark, CountAfter) || HasColumnOfNumbers(rows, mark, CountBefore)) {
      refuse(first, std::string("starts lines that could be keys, or keys and numbers. ") + kCure);
    }
  }
  AllLines(text, [&](std::string_view line) {
    if (IsQuoted(line))
      refuse(line, R"(has quotes that may or may not be part of the key. List the keys as JSON: ["a", "b"].)");
    keep(line, kNoCount, line.data() - text.data());
    return true;
  });
}

}  // namespace serrate
