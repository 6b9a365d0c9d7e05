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

}  // namespace serrate
