#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "io/zstd_decoder.h"

namespace serrate {
namespace {

Napi::Value NewDecoder(const Napi::CallbackInfo& call) { return Wrap(call.Env(), std::make_shared<ZstdDecoder>()); }

Napi::Value Decode(const Napi::CallbackInfo& call) {
  const Fields fields(call[1]);
  const auto work = [decoder = Unwrap<ZstdDecoder>(call[0]), from = BytesIn(fields["from"]), to = BytesIn(fields["to"]),
                     is_last = fields.Flag("isLast")] {
    std::span<const uint8_t> unread = from;
    std::span<uint8_t> room = to;
    decoder->Decode(unread, room);
    if (is_last && !room.empty()) decoder->CheckEnd();
    const std::vector<double> sizes{static_cast<double>(from.size() - unread.size()),
                                    static_cast<double>(to.size() - room.size())};
    return [sizes](Napi::Env env) { return ToTypedArray(env, sizes); };
  };
  // The pipeline that the bytes are for brings the pool to its size.
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[1], /*threads=*/1, work);
}

}  // namespace

void ExportZstd(Napi::Object& exports) {
  Export<NewDecoder>(exports, "newZstdDecoder");
  Export<Decode>(exports, "decodeZstd");
}

}  // namespace serrate
