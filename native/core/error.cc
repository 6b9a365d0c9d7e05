#include "core/error.h"

#include <new>

#include "core/utf8.h"

namespace serrate {

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::kLimit, "out of memory. Use smaller batches, fewer threads or a smaller vocabulary."};
  } catch (const std::exception& error) {
    return {ErrorCode::kLimit, std::string("the system refused a resource: ") + error.what() + "."};
  }
}

std::string Quoted(std::string_view text) {
  constexpr size_t kShownBytes = 60;
  constexpr std::string_view kHex = "0123456789abcdef";
  const bool is_utf8 = IsUtf8(BytesOf(text));
  std::string quoted = "\"";
  size_t at = 0;
  for (; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    if (at >= kShownBytes && !(is_utf8 && IsUtf8Continuation(byte))) break;
    if (byte < ' ' || byte == 0x7F || (byte > 0x7F && !is_utf8)) {
      quoted += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    } else {
      quoted += text[at];
    }
  }
  return quoted + (at < text.size() ? "...\"" : "\"");
}

}  // namespace serrate
