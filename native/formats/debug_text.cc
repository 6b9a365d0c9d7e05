#include "formats/debug_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "formats/rows/number_text.h"

namespace serrate {
namespace {

/// A positive float32, rounded to the fewest digits that give it back. A half goes up, as in JavaScript's toPrecision.
double ShortestDecimal(float value) {
  constexpr int kEnoughDigits = 9;
  // No float32 has more digits, so nothing is rounded yet.
  constexpr int kExactDigits = 112;
  std::array<char, kExactDigits + 16> buffer = {};
  const std::string exact(buffer.data(), std::snprintf(buffer.data(), buffer.size(), "%.*e", kExactDigits, value));
  const size_t exponent_at = exact.find('e');
  const int exponent = std::stoi(exact.substr(exponent_at + 1));
  const std::string digits = exact[0] + exact.substr(exponent_at - kExactDigits, kEnoughDigits);
  for (int count = 1;; ++count) {
    const std::string rounded = std::to_string(std::stol(digits.substr(0, count)) + (digits[count] >= '5' ? 1 : 0));
    const double decimal = std::stod(rounded + 'e' + std::to_string(exponent - count + 1));
    if (count == kEnoughDigits || static_cast<float>(decimal) == value) return decimal;
  }
}

/// In JavaScript's notation.
std::string NumberText(float value) {
  if (value < 0) return '-' + NumberText(-value);
  if (value == 0) return "0";
  std::array<char, kMostFloatChars + kTextSlackBytes> text;
  return {text.data(), PutDouble(std::isfinite(value) ? ShortestDecimal(value) : value, text.data())};
}

std::string NumberText(int32_t id) { return std::to_string(id); }
std::string NumberText(int64_t id) { return std::to_string(id); }

void RequireAgreement(bool agrees, const BatchField& field) {
  if (!agrees) throw Error(ErrorCode::kBadData, "the arrays of " + Quoted(field.name) + " do not agree.");
}

/// Weighted ids are sorted as text.
void AppendValues(const DebugFeature& feature, size_t begin, size_t end, std::string& text) {
  const bool is_weighted = !feature.weights.empty();
  RequireAgreement(!is_weighted || end <= feature.weights.size(), feature.field);
  std::vector<std::string> values;
  for (size_t at = begin; at < end; ++at) {
    values.push_back(feature.field.Typed([&](const auto* typed) { return NumberText(typed[at]); }));
    if (is_weighted) values.back() += ':' + NumberText(feature.weights[at]);
  }
  if (is_weighted) std::sort(values.begin(), values.end());
  for (size_t at = 0; at < values.size(); ++at) text += (at == 0 ? "" : ",") + values[at];
}

/// Rows must come in order, as `next_step` counts the steps of those before.
void AppendRow(const DebugFeature& feature, uint32_t row, size_t& next_step, std::string& text) {
  const auto& [field, weights, steps, step_lengths, step_delimiter] = feature;
  size_t begin = field.Begin(row);
  if (steps.empty()) return AppendValues(feature, begin, field.End(row), text);
  RequireAgreement(row < steps.size(), field);
  for (int32_t step = 0; step < steps[row]; ++step, ++next_step) {
    RequireAgreement(step_lengths.empty() || next_step < step_lengths.size(), field);
    const size_t count = step_lengths.empty() ? field.width : step_lengths[next_step];
    RequireAgreement(count <= field.End(row) - begin, field);
    if (step > 0) text += step_delimiter;
    AppendValues(feature, begin, begin + count, text);
    begin += count;
  }
}

}  // namespace

UnpackedArray DebugText(std::span<const DebugFeature> features, uint32_t rows) {
  for (const DebugFeature& feature : features) feature.field.Check(0, rows);
  UnpackedArray array{.length = rows};
  array.offsets.AppendValue<uint32_t>(0);
  std::vector<size_t> next_steps(features.size());
  for (uint32_t row = 0; row < rows; ++row) {
    std::string text;
    for (size_t at = 0; at < features.size(); ++at) {
      text += (at == 0 ? "" : " | ") + features[at].field.name + ':';
      AppendRow(features[at], row, next_steps[at], text);
    }
    array.values.Append(text.data(), text.size());
    array.offsets.AppendValue<uint32_t>(array.values.size());
  }
  return array;
}

}  // namespace serrate
