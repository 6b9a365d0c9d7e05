#pragma once

#include <cstddef>

namespace serrate {

/// The part of libzstd's stable interface that Serrate calls. Node has no header for it.
struct Zstd {
  struct Context;
  struct Input {
    const void* data;
    size_t size;
    size_t position;
  };
  struct Output {
    void* data;
    size_t size;
    size_t position;
  };

  Context* (*create_context)();
  size_t (*free_context)(Context*);
  size_t (*decompress)(Context*, void* to, size_t capacity, const void* from, size_t size);
  size_t (*decompress_stream)(Context*, Output*, Input*);
  unsigned (*is_error)(size_t result);
  const char* (*error_name)(size_t result);

  /// The copy in the prebuilt addon, in Node or on the system. Throws where there is none.
  static const Zstd& Load();
};

}  // namespace serrate
