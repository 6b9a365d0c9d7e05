#include "binding/device_batch.h"
#include "binding/exports.h"
#include "binding/open_pipeline.h"
#include "binding/read_arrow.h"
#include "pipeline/batch_sink.h"
#include "pipeline/inline_run.h"

namespace serrate {
namespace {

/// The numbers that lib/batch/layout.ts reads. A place is its offset in bytes, -1 where absent, and its count.
Napi::Value LayoutToJs(Napi::Env env, const Layout& layout, uint64_t source_rows) {
  std::vector<double> numbers;
  const auto add = [&](std::initializer_list<ArrayPlace> places) {
    for (const ArrayPlace& place : places) {
      numbers.push_back(place.is_present ? static_cast<double>(place.offset_bytes) : -1);
      numbers.push_back(static_cast<double>(place.count));
    }
  };
  numbers = {static_cast<double>(layout.size_bytes), static_cast<double>(source_rows),
             static_cast<double>(layout.input_rows), layout.is_scarce ? 1.0 : 0.0};
  for (const FeatureArrays& group : layout.groups) {
    numbers.push_back(group.rows);
    add({group.dense, group.ids, group.weights, group.lengths, group.offsets});
  }
  for (const OutputArrays& output : layout.outputs) add({output.values, output.steps, output.step_lengths});
  return ToTypedArray(env, numbers);
}

RandomKey KeyIn(const Napi::Value& path) {
  RandomKey key;
  for (const uint64_t counter : ListIn(path, CountIn)) key = key[counter];
  return key;
}

DrawKey DrawKeyIn(const Fields& fields) {
  DrawKey draw_key{KeyIn(fields["drawKey"]), fields.Count("step")};
  if (!fields.Has("pairs")) return draw_key;
  const Fields pairs(fields["pairs"]);
  draw_key.pairs = std::make_shared<DrawKey::Pairs>(
      DrawKey::Pairs{CopyOf<uint32_t>(pairs["rows"]), CopyOf<uint32_t>(pairs["items"])});
  return draw_key;
}

ShuffleOptions ShuffleIn(const Fields& fields) {
  ShuffleOptions options{fields.Index("windowRows"), KeyIn(fields["key"]), fields.Count("firstWindow")};
  if (fields.Has("firstOrder")) options.first_order = CopyOf<uint32_t>(fields["firstOrder"]);
  return options;
}

Napi::Value OpenBatchSink(const Napi::CallbackInfo& call) {
  const Fields options(call[1]);
  Schedule schedule{options.Count("batchRows"), options.Count("fullBatches", UINT64_MAX),
                    ListIn(options["lastRows"], CountIn), options.Flag("countsBadRows")};
  std::optional<ShuffleOptions> shuffle;
  if (options.Has("shuffle")) shuffle = ShuffleIn(Fields(options["shuffle"]));
  const auto engine = Unwrap<Engine>(call[0]);
  return OpenPipeline(call.Env(), options,
                      std::make_unique<BatchSink>(*engine, options.Index("threads"), std::move(schedule),
                                                  std::move(shuffle), DrawKeyIn(options)),
                      engine->reads_row_hashes());
}

void Answer(Reply& reply, Delivery delivery, const std::shared_ptr<Backend>& backend) {
  if (delivery.failure) return reply.Reject(*delivery.failure);
  if (delivery.kind == Delivery::kEnded) return reply.Resolve(nullptr);
  reply.Resolve([delivery = std::move(delivery), backend](Napi::Env env) -> Napi::Value {
    if (delivery.kind == Delivery::kTooSmall) {
      return Napi::Number::New(env, static_cast<double>(delivery.layout.size_bytes));
    }
    const Napi::Value layout = LayoutToJs(env, delivery.layout, delivery.source_rows);
    return delivery.buffer ? DeviceBatchToJs(env, backend, delivery.buffer, layout) : layout;
  });
}

Napi::Value RequestBatch(const Napi::CallbackInfo& call) {
  const bool has_buffer = !call[2].IsUndefined();
  const auto opened = Environment::Of(call.Env()).OpenPromise(call.Env(), call[2], /*is_awaited=*/true);
  const uint64_t number = CountIn(call[1]);
  const auto buffer = has_buffer ? std::optional(BytesIn(call[2])) : std::nullopt;
  Unwrap<Pipeline>(call[0])->Change([&](Sink& sink) {
    auto& batch_sink = dynamic_cast<BatchSink&>(sink);
    batch_sink.Ask(number, {buffer, [reply = opened.reply, backend = batch_sink.backend()](Delivery delivery) {
                              Answer(*reply, std::move(delivery), backend);
                            }});
  });
  return opened.promise;
}

Napi::Value EncodeNow(const Napi::CallbackInfo& call) {
  const auto engine = Unwrap<Engine>(call[0]);
  const Fields options(call[2]);
  const uint32_t block_rows = options.Index("blockRows");
  const bool skips_bad_rows = options.Flag("skipsBadRows");
  const Destination destination = call[3].IsUndefined() ? Destination::kDevice : Destination::kHost;
  const MeasuredBatch batch =
      EncodeInline(*engine, ArrowBatchesIn(call[1]), block_rows, skips_bad_rows, DrawKeyIn(options), destination);
  const auto& [backend, program] = engine->main;
  const Napi::Value layout = LayoutToJs(call.Env(), batch.layout, batch.input_rows);
  if (destination == Destination::kDevice) return DeviceBatchToJs(call.Env(), backend, batch.buffer, layout);
  const auto size_bytes = Napi::Number::New(call.Env(), static_cast<double>(batch.layout.size_bytes));
  const std::span<uint8_t> buffer = BytesIn(call[3].As<Napi::Function>().Call({size_bytes}));
  if (buffer.size() < batch.layout.size_bytes) throw Napi::RangeError::New(call.Env(), "the buffer is too small");
  backend->Write(*program, batch, buffer.data());
  return layout;
}

Napi::Value AdjustExternalMemory(const Napi::CallbackInfo& call) {
  Napi::MemoryManagement::AdjustExternalMemory(call.Env(), call[0].As<Napi::Number>().Int64Value());
  return call.Env().Undefined();
}

Napi::Value Shuffled(const Napi::CallbackInfo& call) {
  return ToTypedArray(call.Env(), ShuffledOrder(KeyIn(call[0]), IndexIn(call[1])));
}

}  // namespace

void ExportBatches(Napi::Object& exports) {
  Export<OpenBatchSink>(exports, "openBatchSink");
  Export<RequestBatch>(exports, "requestBatch");
  Export<EncodeNow>(exports, "encodeNow");
  Export<AdjustExternalMemory>(exports, "adjustExternalMemory");
  Export<Shuffled>(exports, "shuffledOrder");
}

}  // namespace serrate
