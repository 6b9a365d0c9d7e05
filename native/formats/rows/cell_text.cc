#include "formats/rows/cell_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "formats/rows/number_text.h"

namespace serrate {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";
/// As in \u001f.
constexpr uint64_t kMostEscapeChars = 6;
constexpr int64_t kDaySeconds = 86'400;

struct Division {
  int64_t quotient;
  int64_t remainder;
};

/// Rounds down, so that the remainder is never negative.
Division Divide(int64_t number, int64_t divisor) {
  const int64_t remainder = number % divisor;
  return remainder < 0 ? Division{number / divisor - 1, remainder + divisor} : Division{number / divisor, remainder};
}

/// Counts in cycles of 400 years that start on 1 March, so that a leap day ends its year.
char* PutDate(int64_t days_since_1970, char* to) {
  const auto [cycle, day_of_cycle] = Divide(days_since_1970 + 719'468, 146'097);
  const int64_t year_of_cycle =
      (day_of_cycle - day_of_cycle / 1460 + day_of_cycle / 36'524 - day_of_cycle / 146'096) / 365;
  const int64_t day_of_year = day_of_cycle - (365 * year_of_cycle + year_of_cycle / 4 - year_of_cycle / 100);
  const int64_t months_since_march = (5 * day_of_year + 2) / 153;
  const int64_t year = 400 * cycle + year_of_cycle + (months_since_march >= 10 ? 1 : 0);
  const bool is_expanded = year < 0 || year > 9999;
  if (is_expanded) *to++ = year < 0 ? '-' : '+';
  to = PutPadded(std::abs(year), is_expanded ? 6 : 4, to);
  to = PutPadded((months_since_march + 2) % 12 + 1, 2, PutText("-", to));
  return PutPadded(day_of_year - (153 * months_since_march + 2) / 5 + 1, 2, PutText("-", to));
}

char* PutTimestamp(const RowField& field, int64_t count, char* to) {
  int64_t per_second = 1;
  for (int32_t place = 0; place < field.scale; ++place) per_second *= 10;
  const auto [seconds, fraction] = Divide(count, per_second);
  const auto [days, second] = Divide(seconds, kDaySeconds);
  to = PutPadded(second / 3600, 2, PutText("T", PutDate(days, to)));
  to = PutPadded(second / 60 % 60, 2, PutText(":", to));
  to = PutPadded(second % 60, 2, PutText(":", to));
  if (field.scale > 0) to = PutPadded(fraction, field.scale, PutText(".", to));
  return field.is_utc ? PutText("Z", to) : to;
}

char* PutHex(std::string_view bytes, char* to) {
  for (const uint8_t byte : bytes) {
    *to++ = kHexDigits[byte >> 4];
    *to++ = kHexDigits[byte & 15];
  }
  return to;
}

char* PutUuid(std::string_view bytes, char* to) {
  for (const size_t size_bytes : {4, 2, 2, 2}) {
    to = PutText("-", PutHex(bytes.substr(0, size_bytes), to));
    bytes.remove_prefix(size_bytes);
  }
  return PutHex(bytes, to);
}

char* PutJsonString(std::string_view text, char* to) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  *to++ = '"';
  for (const char& byte : text) {
    if (static_cast<uint8_t>(byte) >= ' ' && byte != '"' && byte != '\\') {
      *to++ = byte;
    } else if (const size_t at = kEscaped.find(byte); at != std::string_view::npos) {
      *to++ = '\\';
      *to++ = kLetters[at];
    } else {
      to = PutHex({&byte, 1}, PutText("\\u00", to));
    }
  }
  return PutText("\"", to);
}

double FloatAt(const RowField& field, const RowArray& array, uint32_t item) {
  if (field.width == sizeof(double)) return array.At<double>(item);
  return field.width == sizeof(float) ? array.At<float>(item) : FloatOfHalf(array.At<uint16_t>(item));
}

/// Of one item, without its text and children, and with its quotes and separator.
uint64_t MostItemBytes(const RowField& field) {
  // Enough for `false`, or for `""""` and a guard's apostrophe, and then a comma.
  constexpr uint64_t kFrameBytes = 6;
  constexpr uint64_t kMostTimestampChars = 40;
  switch (field.kind) {
    case RowField::kFloat:
      return kMostFloatChars + 1;
    case RowField::kDate:
    case RowField::kTimestamp:
      return kMostTimestampChars + kFrameBytes;
    case RowField::kDecimal:
      return 3 * field.width + std::abs(int64_t{field.scale}) + kFrameBytes;
    default:
      // A byte has fewer than three decimal digits.
      return 3 * uint64_t{field.width} + kFrameBytes;
  }
}

}  // namespace

uint64_t MostTextBytes(const RowField& field, const RowArray& array) {
  constexpr uint64_t kKeyFrameBytes = 5;
  uint64_t size_bytes = array.length * MostItemBytes(field);
  if (field.IsBytes()) size_bytes += array.values.size() * kMostEscapeChars;
  for (size_t at = 0; at < field.children.size(); ++at) {
    const RowField& child = field.children[at];
    if (!field.IsList()) size_bytes += array.length * (child.name.size() * kMostEscapeChars + kKeyFrameBytes);
    size_bytes += MostTextBytes(child, array.children[at]);
  }
  return size_bytes;
}

char* PutScalar(const RowField& field, const RowArray& array, uint32_t item, char* to) {
  switch (field.kind) {
    case RowField::kBool:
      return PutText(array.values[item] != 0 ? "true" : "false", to);
    case RowField::kUint:
      return PutUnsigned(array.UnsignedAt(item, field.width), to);
    case RowField::kFloat:
      return field.width == sizeof(double) ? PutDouble(array.At<double>(item), to)
                                           : PutFloat(static_cast<float>(FloatAt(field, array, item)), to);
    case RowField::kDecimal:
      return PutDecimal(array.FixedAt(item, field.width), field.scale, to);
    case RowField::kDate:
      return PutDate(field.width == sizeof(int32_t) ? array.At<int32_t>(item)
                                                    : Divide(array.At<int64_t>(item), 1000 * kDaySeconds).quotient,
                     to);
    case RowField::kTimestamp:
      return PutTimestamp(field, array.At<int64_t>(item), to);
    case RowField::kFixedBinary:
      return (field.is_uuid ? PutUuid : PutHex)(array.FixedAt(item, field.width), to);
    case RowField::kBinary:
      return PutHex(array.BytesAt(item), to);
    default:
      return PutSigned(array.SignedAt(item, field.width), to);
  }
}

JsonCell::JsonCell(const RowField& field, bool is_exact) : field_(field), is_exact_(is_exact) {
  key_.resize(field.name.size() * kMostEscapeChars + 3);
  key_.resize(PutText(":", PutJsonString(field.name, key_.data())) - key_.data());
  for (const RowField& child : field.children) children_.emplace_back(child, is_exact);
}

char* JsonCell::PutMember(const RowArray& array, uint32_t item, char* to) const {
  return PutText(",", Put(array, item, PutText(key_, to)));
}

char* JsonCell::PutItems(const RowArray& array, uint32_t begin, uint32_t end, char* to) const {
  if (field_.kind == RowField::kInt && field_.width == sizeof(int32_t) && array.validity.empty()) {
    std::array<ShortText, kShortTextRun> texts;
    for (size_t first = begin; first < end; first += texts.size()) {
      const size_t count = std::min(texts.size(), end - first);
      FormatShort(array.Items<int32_t>().subspan(first, count), texts.data());
      for (size_t at = 0; at < count; ++at) to = PutText(",", texts[at].Put(to));
    }
  } else {
    for (uint32_t item = begin; item < end; ++item) to = PutText(",", Put(array, item, to));
  }
  return to;
}

char* JsonCell::Put(const RowArray& array, uint32_t item, char* to) const {
  if (field_.kind == RowField::kNull || !array.IsValid(item)) return PutText("null", to);
  switch (field_.kind) {
    case RowField::kText:
      return PutJsonString(array.BytesAt(item), to);
    case RowField::kJson:
      return PutText(array.BytesAt(item), to);
    case RowField::kList:
    case RowField::kMap:
      return CloseJson(']', children_[0].PutItems(array.children[0], array.offsets[item], array.offsets[item + 1],
                                                  PutText("[", to)));
    case RowField::kStruct:
      *to++ = '{';
      for (size_t at = 0; at < children_.size(); ++at) to = children_[at].PutMember(array.children[at], item, to);
      return CloseJson('}', to);
    case RowField::kFloat:
      if (const double number = FloatAt(field_, array, item); std::isfinite(number)) {
        return is_exact_ ? PutDouble(number, to) : PutScalar(field_, array, item, to);
      }
      break;
    case RowField::kBool:
    case RowField::kInt:
    case RowField::kUint:
    case RowField::kTime:
    case RowField::kDuration:
      if (!is_exact_ || field_.width < sizeof(int64_t)) return PutScalar(field_, array, item, to);
      break;
    default:
      break;
  }
  return PutText("\"", PutScalar(field_, array, item, PutText("\"", to)));
}

}  // namespace serrate
