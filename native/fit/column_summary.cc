#include "fit/column_summary.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <deque>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "core/utf8.h"
#include "fit/text_kind.h"
#include "formats/arrow/arrow_blocks.h"
#include "ops/brackets.h"
#include "ops/key.h"

namespace serrate {
namespace {

std::string TextAt(const Leaves& leaves, uint32_t leaf) {
  const Value value = ValueAt(leaves, leaf);
  if (value.kind == Value::kInteger) {
    KeyBuffer buffer;
    return std::string(TextOf(FormatInteger(value.integer, buffer)));
  }
  if (value.kind == Value::kReal) {
    std::array<char, 32> buffer{};
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value.real).ptr};
  }
  if (IsUtf8(value.text)) return std::string(TextOf(value.text));
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string hex = "0x";
  for (const uint8_t byte : std::span(value.text.data, value.text.size)) hex += {kHex[byte >> 4], kHex[byte & 15]};
  return hex;
}

/// The items of one list. A null has none.
std::pair<uint32_t, uint32_t> ItemsOf(const Level& level, uint32_t list) {
  return {level.At(list), level.At(level.validity.Has(list) ? list + 1 : list)};
}

void AddRow(const Column& column, uint32_t row, SampledRows& sample) {
  if (column.depth == 0) return sample.AddScalar(TextAt(column.leaves, row));
  std::vector<SampledRows::Step>& steps = sample.rows.emplace_back();
  for (auto [item, end] = ItemsOf(column.levels[0], row); item < end; ++item) {
    SampledRows::Step& step = steps.emplace_back();
    auto [leaf, end_leaf] = column.depth == 2 ? ItemsOf(column.levels[1], item) : std::pair(item, item + 1);
    for (; leaf < end_leaf; ++leaf) step.push_back(TextAt(column.leaves, leaf));
  }
}

/// Calls `visit` with each part of the text, and whether it is the first. An empty mark cuts nothing.
template <class Visit>
void ForEachPart(std::string_view text, std::string_view mark, const Visit& visit) {
  for (bool is_first = true;; is_first = false) {
    const size_t end = mark.empty() ? std::string_view::npos : text.find(mark);
    visit(text.substr(0, end), is_first);
    if (end == std::string_view::npos) return;
    text.remove_prefix(end + mark.size());
  }
}

/// Calls `visit` with each item of a list, and whether that is a list too. Returns false where the text is no whole
/// list.
template <class Visit>
bool ForEachItem(std::string_view text, const Visit& visit) {
  if (!ListReader::IsInBrackets(BytesOf(text))) return false;
  ListReader reader(BytesOf(text));
  std::vector<uint8_t> item(text.size());
  while (reader.HasMore()) {
    const bool is_list = reader.IsAtList();
    visit(TextOf({item.data(), reader.Next(item.data())}), is_list);
  }
  return !reader.is_malformed();
}

void Widen(Widths& widths, uint64_t values) {
  if (values > 0) widths = {widths.most == 0 ? values : std::min(widths.least, values), std::max(widths.most, values)};
}

double SkewnessOf(std::span<const double> numbers) {
  const auto count = static_cast<double>(numbers.size());
  double mean = 0;
  for (const double number : numbers) mean += number;
  mean /= count;
  double squares = 0;
  double cubes = 0;
  for (const double number : numbers) {
    const double gap = number - mean;
    squares += gap * gap;
    cubes += gap * gap * gap;
  }
  return cubes / count / (squares / count * std::sqrt(squares / count));
}

NumberSummary SummarizeNumbers(std::vector<double> numbers) {
  if (numbers.empty()) return {};
  NumberSummary summary{.count = numbers.size(), .skewness = SkewnessOf(numbers)};
  for (size_t at = 0; at < numbers.size(); ++at) {
    if (at == 0 || numbers[at] != numbers[at - 1]) ++summary.runs;
    if (numbers[at] != numbers[0] + static_cast<double>(at)) summary.is_series = false;
  }
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  summary.distinct = numbers.size();
  summary.least = numbers.front();
  summary.middle = numbers[numbers.size() / 2];
  summary.most = numbers.back();
  summary.least_nonzero = numbers[numbers[0] == 0 && numbers.size() > 1 ? 1 : 0];
  for (const double number : numbers) {
    if (number != std::floor(number)) summary.are_integers = false;
    if (number != 0 && number != 1) summary.are_flags = false;
    if (std::fmod(number, 10) == 0) ++summary.round;
  }
  return summary;
}

class Summarizer {
 public:
  explicit Summarizer(const SummaryOptions& options) : options_(options) {
    summary_.marks.resize(options.marks.size());
  }

  /// The steps must outlive the summarizer.
  void AddRow(std::span<const SampledRows::Step> steps) {
    uint64_t row_values = 0;
    uint64_t step_values = 0;
    const auto end_step = [&] { Widen(summary_.step_widths, std::exchange(step_values, 0)); };
    for (const SampledRows::Step& step : steps) {
      for (const std::string& text : step) {
        ForEachPart(text, options_.step_mark, [&](std::string_view part, bool is_first) {
          if (!is_first) end_step();
          ForEachPart(part, options_.value_mark, [&](std::string_view value, bool /*is_first*/) {
            AddValue(value);
            ++step_values;
            ++row_values;
          });
        });
      }
      end_step();
    }
    Widen(summary_.row_widths, row_values);
    if (steps.size() > 1 || row_values > 1) summary_.has_several = true;
  }

  void AddBracketedRow(std::string_view text) {
    if (SpellsMissing(BytesOf(text)) || parsing::Spells(BytesOf(text), "none")) return;
    std::vector<SampledRows::Step>& steps = lists_.emplace_back();
    bool is_nested = false;
    bool are_steps_whole = true;
    const bool is_whole = ForEachItem(text, [&](std::string_view item, bool is_list) {
      SampledRows::Step& step = steps.emplace_back();
      is_nested = is_nested || is_list;
      if (!is_list) return step.push_back(std::string(item));
      const bool is_step_whole = ForEachItem(item, [&](std::string_view value, bool is_deeper) {
        step.emplace_back(value);
        are_steps_whole = are_steps_whole && !is_deeper;
      });
      are_steps_whole = are_steps_whole && is_step_whole;
    });
    summary_.broken_lists += is_whole && are_steps_whole ? 0 : 1;
    summary_.nested_lists += is_nested ? 1 : 0;
    AddRow(steps);
  }

  ColumnSummary Finish() {
    summary_.distinct = distinct_.size();
    summary_.numbers = SummarizeNumbers(std::move(numbers_));
    return std::move(summary_);
  }

 private:
  void AddValue(std::string_view value) {
    const auto count = [](uint64_t& total, bool is_counted) { total += is_counted ? 1 : 0; };
    const auto holds = [&](std::string_view part) { return value.find(part) != std::string_view::npos; };
    count(summary_.empty_values, value.empty());
    if (value.empty()) return;
    const bool is_new = distinct_.insert(value).second;
    const bool is_hex = IsHex(value);
    ++summary_.values;
    summary_.words += CountWords(value);
    count(summary_.times, IsDateOrTime(value));
    count(summary_.bracketed, IsBracketed(value));
    count(summary_.zero_padded, IsZeroPadded(value));
    count(summary_.hex, is_hex);
    count(summary_.hex_with_letters, is_hex && value.find_first_of("abcdefABCDEF") != std::string_view::npos);
    count(summary_.whole_decimals, IsWholeDecimal(value));
    count(summary_.with_digit, value.find_first_of("0123456789") != std::string_view::npos);
    count(summary_.with_point, holds("."));
    count(summary_.with_comma, holds(","));
    count(summary_.weighted_keys, IsWeightedKey(value));
    count(summary_.fractional_weights, EndsInFractionalWeight(value));
    for (size_t at = 0; at < options_.marks.size(); ++at) {
      if (!holds(options_.marks[at])) continue;
      ++summary_.marks[at].values;
      count(summary_.marks[at].before_space, holds(options_.marks[at] + " "));
    }
    if (const std::optional<double> number = NumberOf(value, options_.decimal)) {
      numbers_.push_back(*number);
    } else if (!SpellsMissing(BytesOf(value))) {
      ++summary_.strays;
      count(summary_.hex_strays, is_hex);
      std::vector<std::string>& spellings = summary_.stray_spellings;
      if (is_new && spellings.size() < ColumnSummary::kMostStraySpellings) spellings.emplace_back(value);
    }
  }

  const SummaryOptions& options_;
  ColumnSummary summary_;
  std::unordered_set<std::string_view> distinct_;
  std::vector<double> numbers_;
  /// The items of bracketed rows, which `distinct_` borrows.
  std::deque<std::vector<SampledRows::Step>> lists_;
};

}  // namespace

void SampledRows::AddScalar(std::string value) {
  std::vector<Step>& steps = rows.emplace_back();
  if (!value.empty()) steps.emplace_back().push_back(std::move(value));
}

bool SampledRows::IsBlank() const {
  return std::all_of(rows.begin(), rows.end(), [](const std::vector<Step>& steps) { return steps.empty(); });
}

SampledRows SampleArrow(const ArrowBatch& batch) {
  constexpr uint32_t kBlockRows = 8192;
  SampledRows sample;
  Arena arena(MakeHostMemory());
  for (const ArrowBlock& block : BlocksOf({&batch, 1}, kBlockRows)) {
    block.Read(arena, [&](const Chunk& chunk) {
      for (uint32_t row = 0; row < chunk.rows; ++row) AddRow(chunk.columns[0], row, sample);
    });
  }
  return sample;
}

ColumnSummary Summarize(std::span<const std::shared_ptr<SampledRows>> chunks, const SummaryOptions& options) {
  Summarizer summarizer(options);
  for (const std::shared_ptr<SampledRows>& chunk : chunks) {
    for (const std::vector<SampledRows::Step>& steps : chunk->rows) {
      const bool is_text = options.reads_brackets && steps.size() == 1 && steps[0].size() == 1;
      is_text ? summarizer.AddBracketedRow(steps[0][0]) : summarizer.AddRow(steps);
    }
  }
  return summarizer.Finish();
}

}  // namespace serrate
