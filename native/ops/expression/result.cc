#include "ops/expression/result.h"

namespace serrate {
namespace {

std::string CauseAndCure(const Fault& fault, const std::string& name) {
  const std::string shown = Show(fault.value);
  switch (fault.outcome) {
    case Outcome::kDivisionByZero:
      return "it divides by 0. Guard the division, as in b != 0 ? a / b : null.";
    case Outcome::kOverflow:
      return "a result from " + shown + " overflows. Bound it with min, or multiply by 1.0 first to go past int64.";
    case Outcome::kOutOfRange:
      return shown + " does not fit int64, and would be rounded. Use hash() on an id, or store a number as a float.";
    case Outcome::kOutsideDomain:
      return shown + " is outside what log, sqrt, pow, sin or cos can take. Bound it, as in log(max(x, 1)).";
    case Outcome::kNotATime:
      return shown + " is not a time in seconds from year 1 to 9999, or in a named zone from 1900 to 2100. " +
             "Divide milliseconds by 1000.";
    case Outcome::kIncomparable:
      return shown + " cannot be ordered against the other side, as only one is a number or a time. Correct either.";
    case Outcome::kNotAList:
      return shown + " is not a list. Split text first, as in split(tags, '|').";
    case Outcome::kNotAPair:
      return shown + " is not key:value. Correct the row.";
    case Outcome::kUnequalLists:
      return "two lists differ in length. Correct the row.";
    case Outcome::kNotAnInteger:
      return shown + " is not an integer, which " + Quoted(name) + R"( needs. Use floor or round, or "buckets" ids.)";
    default:
      return DescribeValue(fault);
  }
}

}  // namespace

std::string ResultOp::Describe(const Fault& fault, const std::string& name) const {
  return "in " + subject + ", " + CauseAndCure(fault, name);
}

}  // namespace serrate
