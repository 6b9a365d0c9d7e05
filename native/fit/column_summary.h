#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/column.h"
#include "formats/arrow/arrow_array.h"

namespace serrate {

/// Some rows of one column, as text whatever the source. A row is steps, and a step is values. A scalar is one step of
/// one value, or no step where it is missing. In a list, a missing value is empty.
struct SampledRows {
  using Step = std::vector<std::string>;
  std::vector<std::vector<Step>> rows;

  void AddScalar(std::string value);
  bool IsBlank() const;
};

/// Copies the batch's only column. A map gives its keys, and bytes that are not UTF-8 stand as a hex id.
SampledRows SampleArrow(const ArrowBatch& batch);

struct SummaryOptions {
  DecimalMark decimal = DecimalMark::kPointAssumed;
  /// Where not empty, the text is first cut into steps at the one, and those into values at the other.
  std::string step_mark;
  std::string value_mark;
  /// The marks to count.
  std::vector<std::string> marks;
  /// Reads each row's text as a list such as `[7, 8]`, or a list of them.
  bool reads_brackets = false;
};

/// Of the values that are numbers.
struct NumberSummary {
  uint64_t count = 0;
  uint64_t distinct = 0;
  /// Of the distinct ones: the middle one, and how many are multiples of 10.
  double middle = 0;
  uint64_t round = 0;
  double least = 0;
  double most = 0;
  /// 0 where all are.
  double least_nonzero = 0;
  double skewness = 0;
  /// Runs of equal numbers, in row order.
  uint64_t runs = 0;
  bool are_integers = true;
  /// Whether all are 0 or 1.
  bool are_flags = true;
  /// Whether each is one more than the one before.
  bool is_series = true;
};

/// The fewest and most values, where there are any.
struct Widths {
  uint64_t least = 0;
  uint64_t most = 0;
};

/// How many values hold a mark, and how many have a space after it somewhere.
struct MarkCount {
  uint64_t values = 0;
  uint64_t before_space = 0;
};

/// What a draft spec is decided from. The counts are of values that are not empty; fit/text_kind.h has their tests.
struct ColumnSummary {
  /// More than a draft ever names.
  static constexpr size_t kMostStraySpellings = 8;

  uint64_t values = 0;
  uint64_t distinct = 0;
  uint64_t empty_values = 0;
  uint64_t words = 0;
  uint64_t times = 0;
  uint64_t bracketed = 0;
  /// Under `reads_brackets`: the rows that are no whole list, and those that hold lists.
  uint64_t broken_lists = 0;
  uint64_t nested_lists = 0;
  uint64_t zero_padded = 0;
  uint64_t hex = 0;
  uint64_t hex_with_letters = 0;
  uint64_t whole_decimals = 0;
  uint64_t with_digit = 0;
  uint64_t with_point = 0;
  uint64_t with_comma = 0;
  uint64_t weighted_keys = 0;
  uint64_t fractional_weights = 0;
  /// Values that are neither numbers nor spellings of a missing one, with the first few distinct.
  uint64_t strays = 0;
  uint64_t hex_strays = 0;
  std::vector<std::string> stray_spellings;
  /// Whether some row has several steps, or several values in its step.
  bool has_several = false;
  Widths row_widths;
  Widths step_widths;
  std::vector<MarkCount> marks;
  NumberSummary numbers;
};

ColumnSummary Summarize(std::span<const std::shared_ptr<SampledRows>> chunks, const SummaryOptions& options);

}  // namespace serrate
