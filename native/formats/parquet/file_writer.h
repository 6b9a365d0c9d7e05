#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/rows/row_format.h"

namespace serrate {

/// `arrow_schema` is the value of the metadata ARROW:schema. In it, whole seconds must be milliseconds and dates must
/// be days, as they are in the file. Throws for a type that Parquet cannot hold, with its column's place as the input.
std::unique_ptr<RowFormat> MakeParquetFormat(std::vector<RowField> fields, std::string arrow_schema);

}  // namespace serrate
