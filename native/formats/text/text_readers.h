#pragma once

#include <cstdint>
#include <memory>

#include "formats/split_reader.h"
#include "formats/text/dialect.h"
#include "io/byte_stream.h"

namespace serrate {

/// The rows in the bytes [begin, end) of a plain file. Many threads read it at once.
std::shared_ptr<SplitReader> OpenTextFile(const FileStamp& file, uint64_t begin_byte, uint64_t end_byte,
                                          Dialect dialect);

/// The rows of a stream after its first bytes. One thread takes bytes from it while others find cells.
std::shared_ptr<SplitReader> OpenTextStream(std::shared_ptr<ByteStream> stream, uint64_t skipped_bytes, bool ends_file,
                                            Dialect dialect);

}  // namespace serrate
