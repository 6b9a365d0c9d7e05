#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/read_arrow.h"
#include "fit/column_summary.h"
#include "fit/text_kind.h"
#include "ops/parse.h"

namespace serrate {
namespace {

Napi::Value SampledToJs(Napi::Env env, SampledRows sample) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("isBlank", sample.IsBlank());
  result.Set("rows", sample.rows.size());
  result.Set("chunk", Wrap(env, std::make_shared<SampledRows>(std::move(sample))));
  return result;
}

Napi::Value SampleTextCells(const Napi::CallbackInfo& call) {
  const Napi::Env env = call.Env();
  const auto rows = call[0].As<Napi::Array>();
  std::vector<SampledRows> columns(CountIn(call[1]));
  const std::vector<std::string> missing = ListIn(call[2], TextIn);
  size_t most_cells = 0;
  bool has_short_rows = false;
  bool has_line_feeds = false;
  for (uint32_t row = 0; row < rows.Length(); ++row) {
    const Napi::HandleScope scope(env);
    std::vector<std::string> cells = ListIn(rows.Get(row), TextIn);
    most_cells = std::max(most_cells, cells.size());
    has_short_rows = has_short_rows || cells.size() < columns.size();
    for (const std::string& cell : cells) has_line_feeds = has_line_feeds || cell.find('\n') != std::string::npos;
    cells.resize(columns.size());
    for (size_t place = 0; place < columns.size(); ++place) {
      const bool is_missing = std::find(missing.begin(), missing.end(), cells[place]) != missing.end();
      columns[place].AddScalar(is_missing ? "" : std::move(cells[place]));
    }
  }
  Napi::Array sampled = Napi::Array::New(env, columns.size());
  for (uint32_t place = 0; place < columns.size(); ++place) {
    sampled.Set(place, SampledToJs(env, std::move(columns[place])));
  }
  Napi::Object result = Napi::Object::New(env);
  result.Set("columns", sampled);
  result.Set("mostCells", most_cells);
  result.Set("hasShortRows", has_short_rows);
  result.Set("hasLineFeeds", has_line_feeds);
  return result;
}

Napi::Value SampleArrowColumn(const Napi::CallbackInfo& call) {
  return SampledToJs(call.Env(), SampleArrow(ArrowBatchReader().Read(call[0])));
}

Napi::Value NumbersToJs(Napi::Env env, const NumberSummary& numbers) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("count", numbers.count);
  result.Set("distinct", numbers.distinct);
  result.Set("middle", numbers.middle);
  result.Set("round", numbers.round);
  result.Set("least", numbers.least);
  result.Set("most", numbers.most);
  result.Set("leastNonzero", numbers.least_nonzero);
  result.Set("skewness", numbers.skewness);
  result.Set("runs", numbers.runs);
  result.Set("areIntegers", numbers.are_integers);
  result.Set("areFlags", numbers.are_flags);
  result.Set("isSeries", numbers.is_series);
  return result;
}

Napi::Value SummaryToJs(Napi::Env env, const ColumnSummary& summary) {
  const auto pair = [&](uint64_t first, uint64_t second) {
    return ToArray(env, std::vector{first, second}, [](uint64_t count) { return count; });
  };
  Napi::Object result = Napi::Object::New(env);
  result.Set("values", summary.values);
  result.Set("distinct", summary.distinct);
  result.Set("emptyValues", summary.empty_values);
  result.Set("words", summary.words);
  result.Set("times", summary.times);
  result.Set("bracketed", summary.bracketed);
  result.Set("brokenLists", summary.broken_lists);
  result.Set("nestedLists", summary.nested_lists);
  result.Set("zeroPadded", summary.zero_padded);
  result.Set("hex", summary.hex);
  result.Set("hexWithLetters", summary.hex_with_letters);
  result.Set("wholeDecimals", summary.whole_decimals);
  result.Set("withDigit", summary.with_digit);
  result.Set("withPoint", summary.with_point);
  result.Set("withComma", summary.with_comma);
  result.Set("weightedKeys", summary.weighted_keys);
  result.Set("fractionalWeights", summary.fractional_weights);
  result.Set("strays", summary.strays);
  result.Set("hexStrays", summary.hex_strays);
  result.Set("straySpellings", ToArray(env, summary.stray_spellings, [](const std::string& text) { return text; }));
  result.Set("hasSeveral", summary.has_several);
  result.Set("rowWidths", pair(summary.row_widths.least, summary.row_widths.most));
  result.Set("stepWidths", pair(summary.step_widths.least, summary.step_widths.most));
  result.Set("marks",
             ToArray(env, summary.marks, [&](MarkCount mark) { return pair(mark.values, mark.before_space); }));
  result.Set("numbers", NumbersToJs(env, summary.numbers));
  return result;
}

Napi::Value SummarizeColumn(const Napi::CallbackInfo& call) {
  const Fields fields(call[1]);
  const SummaryOptions options{DecimalIn(fields), fields.Text("stepMark"), fields.Text("valueMark"),
                               ListIn(fields["marks"], TextIn), fields.Flag("readsBrackets")};
  const auto work = [chunks = ListIn(call[0], Unwrap<SampledRows>), options] {
    return [summary = Summarize(chunks, options)](Napi::Env env) { return SummaryToJs(env, summary); };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

Napi::Value KindOfCell(const Napi::CallbackInfo& call) {
  const std::string cell = TextIn(call[0]);
  const bool is_data = NumberOf(cell) || IsHex(cell) || IsDateOrTime(cell);
  return Napi::String::New(call.Env(), SpellsMissing(BytesOf(cell)) ? "missing" : is_data ? "data" : "other");
}

}  // namespace

void ExportInfer(Napi::Object& exports) {
  Export<SampleTextCells>(exports, "sampleText");
  Export<SampleArrowColumn>(exports, "sampleArrow");
  Export<SummarizeColumn>(exports, "summarizeColumn");
  Export<KindOfCell>(exports, "kindOfCell");
}

}  // namespace serrate
