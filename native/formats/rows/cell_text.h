// Cells as text. As in number_text.h, each function writes at `to`, gives the end, and may overwrite a little more.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/rows/row_field.h"
#include "formats/rows/row_group.h"

namespace serrate {

/// No spelling of all the items takes more, with separators, and with its quotes doubled for CSV.
uint64_t MostTextBytes(const RowField& field, const RowArray& array);

/// An item that is not null, nested or text. Times and durations are counts of their unit, dates and timestamps are
/// ISO 8601, a UUID is its usual text, and other bytes are hexadecimal.
char* PutScalar(const RowField& field, const RowArray& array, uint32_t item, char* to);

/// Writes any item of a field, which it borrows. A map is a list of its entries, and a float that is not finite is a
/// string.
class JsonCell {
 public:
  /// With `is_exact`, an int64 is a string, which no reader rounds, and a float32 is the double that equals it.
  JsonCell(const RowField& field, bool is_exact);

  char* Put(const RowArray& array, uint32_t item, char* to) const;
  /// As a member of an object, with a comma after it.
  char* PutMember(const RowArray& array, uint32_t item, char* to) const;
  size_t key_bytes() const { return key_.size(); }

 private:
  char* PutItems(const RowArray& array, uint32_t begin, uint32_t end, char* to) const;

  const RowField& field_;
  bool is_exact_;
  /// The name, quoted and with its colon.
  std::string key_;
  std::vector<JsonCell> children_;
};

/// Ends an array or object, in place of the comma after its last item if it has any.
inline char* CloseJson(char bracket, char* to) {
  to -= to[-1] == ',' ? 1 : 0;
  *to = bracket;
  return to + 1;
}

}  // namespace serrate
