#include "ops/show.h"

#include <array>
#include <cstdio>
#include <cstdlib>

#include "core/error.h"
#include "ops/key.h"

namespace serrate {

std::string ShowReal(double number) {
  std::array<char, 32> text{};
  for (const int digits : {15, 17}) {
    std::snprintf(text.data(), text.size(), "%.*g", digits, number);
    if (std::strtod(text.data(), nullptr) == number) break;
  }
  return text.data();
}

std::string Show(const Value& value) {
  KeyBuffer buffer;
  if (value.kind == Value::kText) return Quoted(TextOf(value.text));
  if (value.kind == Value::kInteger) return std::string(TextOf(FormatInteger(value.integer, buffer)));
  return value.kind == Value::kReal ? ShowReal(value.real) : "a missing value";
}

std::string DescribeValue(const Fault& fault) {
  const std::string shown = Show(fault.value);
  switch (fault.outcome) {
    case Outcome::kMissing:
      return R"(the value is missing and "fill" is "error". Correct the row, or give a "fill".)";
    case Outcome::kNotANumber:
      return shown +
             " is not a number. Correct it. For a text file, list it in input.missing if it means no value, or check "
             "input.decimal.";
    case Outcome::kAmbiguousComma:
      return "the comma in " + shown +
             R"( could mark decimals or thousands. Write a point, or for a text file set input.decimal to )"
             R"("," for the first or "." for the second.)";
    case Outcome::kNotAnInteger:
      return shown + " is not an integer. " +
             (fault.value.kind == Value::kReal
                  ? R"(Store ids as integers or text, or use "buckets" ids for numbers.)"
                  : R"(Correct the row, list that text in a text file's input.missing, or use "keyType": "text".)");
    case Outcome::kInexactInteger:
      return shown + " is too large for its float type to hold exactly. Store the column as int64 or text.";
    case Outcome::kOutOfRange:
      return shown + R"( does not fit in 64 bits. Use "keyType": "text".)";
    case Outcome::kNotFinite:
      return shown + " is not a finite float32. Correct the row.";
    case Outcome::kBadWeight:
      return "a weight must be a finite number, and this is " + shown + ". Correct the row.";
    default:
      return shown + " cannot be encoded. Correct the row.";
  }
}

}  // namespace serrate
