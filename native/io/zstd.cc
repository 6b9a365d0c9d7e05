#include "io/zstd.h"

#include <dlfcn.h>

#include "core/error.h"

#ifdef SERRATE_LINKS_ZSTD
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
serrate::Zstd::Context* ZSTD_createDCtx();
size_t ZSTD_freeDCtx(serrate::Zstd::Context*);
size_t ZSTD_decompressDCtx(serrate::Zstd::Context*, void*, size_t, const void*, size_t);
size_t ZSTD_decompressStream(serrate::Zstd::Context*, serrate::Zstd::Output*, serrate::Zstd::Input*);
unsigned ZSTD_isError(size_t);
const char* ZSTD_getErrorName(size_t);
}
// NOLINTEND(readability-identifier-naming)
#endif

namespace serrate {
namespace {

Zstd Find() {
#ifdef SERRATE_LINKS_ZSTD
  return {ZSTD_createDCtx, ZSTD_freeDCtx, ZSTD_decompressDCtx, ZSTD_decompressStream, ZSTD_isError, ZSTD_getErrorName};
#else
  // Node 22.15 and later export their own.
  void* library = dlsym(RTLD_DEFAULT, "ZSTD_decompressStream") != nullptr ? dlopen(nullptr, RTLD_NOW)
                                                                          : dlopen("libzstd.so.1", RTLD_NOW);
  Zstd zstd{};
  const auto bind = [&]<class Function>(Function*& function, const char* name) {
    function = library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
    if (function != nullptr) return;
    throw Error(ErrorCode::kIo,
                "it is compressed with zstd, which this machine lacks. Install libzstd, or use Node 22.15 or later.");
  };
  bind(zstd.create_context, "ZSTD_createDCtx");
  bind(zstd.free_context, "ZSTD_freeDCtx");
  bind(zstd.decompress, "ZSTD_decompressDCtx");
  bind(zstd.decompress_stream, "ZSTD_decompressStream");
  bind(zstd.is_error, "ZSTD_isError");
  bind(zstd.error_name, "ZSTD_getErrorName");
  return zstd;
#endif
}

}  // namespace

const Zstd& Zstd::Load() {
  static const Zstd zstd = Find();
  return zstd;
}

}  // namespace serrate
