// The Gregorian calendar, for both processors. A time is seconds since 1970 in UTC.
#pragma once

#include <cstdint>

#include "ops/parse.h"

namespace serrate {

constexpr int64_t kSecondsInDay = 86'400;

// Counted from the March of year 0, a leap day is the last of its year, and five months always take 153 days.
constexpr int64_t kDaysFromYear0To1970 = 719'468;

/// The days from the March of year 0 to the March of that year.
SERRATE_HOST_DEVICE inline int64_t DaysBefore(int64_t year) { return 365 * year + year / 4 - year / 100 + year / 400; }

/// Since 1970, for the years from 1 on.
SERRATE_HOST_DEVICE inline int64_t DayOf(int64_t year, int64_t month, int64_t day) {
  const int64_t months = 12 * year + month - 3;
  return DaysBefore(months / 12) + (153 * (months % 12) + 2) / 5 + day - 1 - kDaysFromYear0To1970;
}

struct Date {
  int64_t year;
  int64_t month;
  int64_t day;
};

SERRATE_HOST_DEVICE inline Date DateOf(int64_t days_since_1970) {
  constexpr int64_t kDaysIn400Years = 146'097;
  const int64_t days = days_since_1970 + kDaysFromYear0To1970;
  // Years of the mean length end within two days of the real ones.
  int64_t year = (days + 2) * 400 / kDaysIn400Years;
  if (DaysBefore(year) > days) --year;
  const int64_t day_of_year = days - DaysBefore(year);
  const int64_t month = (5 * day_of_year + 2) / 153;
  return {year + (month + 2) / 12, (month + 2) % 12 + 1, day_of_year - (153 * month + 2) / 5 + 1};
}

struct Instant {
  int64_t seconds = 0;
  double fraction = 0;
};

/// Takes the parts of a time from text, in order.
class TimeText {
 public:
  SERRATE_HOST_DEVICE explicit TimeText(Bytes text) : text_(parsing::Trim(text)) {}

  SERRATE_HOST_DEVICE bool HasEnded() const { return at_ == text_.size; }
  SERRATE_HOST_DEVICE bool IsAtDigit() const { return !HasEnded() && parsing::IsDigit(text_.data[at_]); }

  SERRATE_HOST_DEVICE bool Take(uint8_t mark) {
    if (HasEnded() || text_.data[at_] != mark) return false;
    ++at_;
    return true;
  }

  SERRATE_HOST_DEVICE bool TakeNumber(uint32_t digits, int64_t most, int64_t& number) {
    for (number = 0; digits > 0 && IsAtDigit(); --digits) number = number * 10 + (text_.data[at_++] - '0');
    return digits == 0 && number <= most;
  }

 private:
  Bytes text_;
  uint32_t at_ = 0;
};

/// HH:MM, with or without seconds and their fraction.
SERRATE_HOST_DEVICE inline bool TakeClock(TimeText& text, Instant& instant) {
  int64_t hour = 0;
  int64_t minute = 0;
  int64_t second = 0;
  if (!text.TakeNumber(2, 23, hour) || !text.Take(':') || !text.TakeNumber(2, 59, minute)) return false;
  if (text.Take(':') && !text.TakeNumber(2, 60, second)) return false;
  instant.seconds += (hour * 60 + minute) * 60 + second;
  if (!text.Take('.')) return true;
  double digits = 0;
  double scale = 1;
  for (int64_t digit = 0; text.TakeNumber(1, 9, digit) && scale < 1e15; scale *= 10) {
    digits = digits * 10 + static_cast<double>(digit);
  }
  instant.fraction = digits / scale;
  return scale > 1;
}

/// Z, UTC, +HH, +HHMM, +HH:MM or nothing.
SERRATE_HOST_DEVICE inline bool TakeOffset(TimeText& text, Instant& instant) {
  text.Take(' ');
  if (text.HasEnded() || text.Take('Z')) return true;
  if (text.Take('U')) return text.Take('T') && text.Take('C');
  const bool is_ahead = text.Take('+');
  int64_t hours = 0;
  int64_t minutes = 0;
  if ((!is_ahead && !text.Take('-')) || !text.TakeNumber(2, 23, hours)) return false;
  if ((text.Take(':') || text.IsAtDigit()) && !text.TakeNumber(2, 59, minutes)) return false;
  instant.seconds += (is_ahead ? -60 : 60) * (hours * 60 + minutes);
  return true;
}

/// YYYY-MM-DD, with or without a time of day. With no offset it is in UTC.
SERRATE_HOST_DEVICE inline bool ParseIsoTime(Bytes bytes, Instant& instant) {
  TimeText text(bytes);
  Date date = {};
  if (!text.TakeNumber(4, 9999, date.year) || !text.Take('-') || !text.TakeNumber(2, 12, date.month) ||
      !text.Take('-') || !text.TakeNumber(2, 31, date.day) || date.year == 0 || date.month == 0 || date.day == 0) {
    return false;
  }
  const int64_t day = DayOf(date.year, date.month, date.day);
  if (day >= DayOf(date.year, date.month + 1, 1)) return false;
  instant = {day * kSecondsInDay};
  if (text.HasEnded()) return true;
  return (text.Take('T') || text.Take(' ')) && TakeClock(text, instant) && TakeOffset(text, instant) && text.HasEnded();
}

/// A zone's offsets from UTC. `offsets[i]` holds from `starts[i]` on, and the last start ends them all.
struct ZoneView {
  /// About three months, in which few zones change more than once.
  static constexpr int kSpanBits = 23;

  const int64_t* starts = nullptr;
  const int64_t* offsets = nullptr;
  uint32_t count = 0;
  /// For each span from the first start on, the offset with which it starts. Null where there is only one.
  const uint32_t* by_span = nullptr;

  /// Returns false for a time that it does not cover.
  SERRATE_HOST_DEVICE bool ToLocal(int64_t& seconds) const {
    if (seconds < starts[0] || seconds >= starts[count]) return false;
    uint32_t found = by_span == nullptr ? 0 : by_span[(seconds - starts[0]) >> kSpanBits];
    found += starts[found + 1] <= seconds ? 1 : 0;
    while (starts[found + 1] <= seconds) ++found;
    seconds += offsets[found];
    return true;
  }
};

}  // namespace serrate
