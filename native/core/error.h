#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace serrate {

enum class ErrorCode : uint8_t { kBadSpec, kBadOption, kBadData, kIo, kDevice, kLimit, kIncompatible };

/// A cause and its cure. Each layer adds the part of the place that it knows; TypeScript turns numbers into names.
struct Error : std::exception {
  Error(ErrorCode error_code, std::string cause_and_cure) : code(error_code), message(std::move(cause_and_cure)) {}

  const char* what() const noexcept override { return message.c_str(); }

  ErrorCode code;
  std::string message;
  /// Whether leaving the row out is a cure too, which a pipeline that can do so adds.
  bool may_skip = false;
  std::optional<uint64_t> split;
  /// Both count from the start of the chunk, from 0, until the pipeline commits that chunk.
  std::optional<uint64_t> line;
  std::optional<uint64_t> row;
  /// An index into the plan's input columns, or into the cells of a text row.
  std::optional<uint32_t> input;
  std::optional<uint32_t> cell;
};

/// The exception being handled, as an Error. Call it inside a catch block.
Error CurrentError();

/// `text` in double quotes, escaped and shortened so that it is safe in a message.
std::string Quoted(std::string_view text);

}  // namespace serrate
