#include "binding/splits.h"

#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/read_json.h"
#include "binding/tables.h"
#include "formats/constant_columns.h"
#include "formats/row_filter.h"
#include "formats/text/text_readers.h"
#include "pipeline/row_hashes.h"
#include "pipeline/where.h"
#include "table/item_reader.h"

namespace serrate {
namespace {

Dialect DialectIn(const Fields& split) {
  const Fields fields(split["dialect"]);
  return {.delimiter = fields.Text("delimiter"),
          .cell_count = fields.Index("cellCount"),
          .cells = ListIn(fields["cells"], IndexIn),
          .decimal = DecimalIn(fields),
          .missing = ListIn(fields["missing"], TextIn),
          .verbatim_inputs = fields.Index("verbatimInputs"),
          .fills_short_rows = fields.Flag("fillsShortRows"),
          .quoting = fields.Choice<Quoting>("quoting", {"assumed", "declared", "none"}),
          .has_backslash_escapes = fields.Flag("hasBackslashEscapes"),
          .ends_with_delimiter = fields.Flag("endsWithDelimiter"),
          .keeps_bare_end = fields.Flag("keepsBareEnd"),
          .line_parser = JsonParserIn(fields, InstructionSetIn(split)),
          .instruction_set = InstructionSetIn(split),
          .block_bytes = BlockBytesFor(fields, split.Count("blockBytes"))};
}

std::shared_ptr<ByteStream> OpenPushed(SplitChannel& channel) {
  const auto pushed = std::make_shared<PushedStream>();
  channel.bytes = pushed;
  return pushed;
}

std::shared_ptr<ByteStream> OpenText(const Fields& split, SplitChannel& channel,
                                     const std::shared_ptr<RestartFinder>& finder) {
  const bool is_local = split.Has("local");
  if (split.Has("span")) {
    const Fields span(split["span"]);
    const uint64_t begin_byte = span.Count("beginByte");
    const auto stored = is_local ? OpenFileStream(FileIn(split), begin_byte) : OpenPushed(channel);
    const auto state = begin_byte == 0 ? nullptr : is_local ? OpenPushed(channel) : stored;
    return OpenGzipSpan({span.Count("endByte") - begin_byte, span.Index("crcBefore"), span.Index("crcAfter"),
                         span.Count("textBytes", UINT64_MAX)},
                        state, stored);
  }
  auto stored = is_local ? OpenFileStream(FileIn(split)) : OpenPushed(channel);
  if (!split.Has("compression")) return stored;
  return split.Text("compression") == "gzip" ? OpenGzipStream(stored, finder) : OpenZstdStream(stored);
}

std::shared_ptr<SplitReader> OpenReader(const Fields& split, SplitChannel& channel,
                                        const std::shared_ptr<RestartFinder>& finder) {
  if (split.Has("parquet")) return OpenParquetSplit(split, channel);
  if (split.Has("items")) {
    return std::make_shared<ItemReader>(TableColumnsIn(split["items"]), Unwrap<ItemIndex>(split["itemIndex"]));
  }
  if (!split.Has("dialect")) {
    const auto reader = std::make_shared<ArrowReader>(split.Index("blockRows"));
    channel.batches = reader;
    return reader;
  }
  if (split.Has("local") && !split.Has("compression")) {
    return OpenTextFile(FileIn(split), split.Count("firstByte"), split.Count("endByte"), DialectIn(split));
  }
  return OpenTextStream(OpenText(split, channel, finder), split.Count("skippedBytes"), !split.Flag("stopsMidFile"),
                        DialectIn(split));
}

RowFilter FilterIn(const Fields& fields) {
  return {fields.Count("begin"), fields.Count("end"),
          fields.Has("mask") ? CopyOf<uint8_t>(fields["mask"]) : std::vector<uint8_t>{}};
}

/// The shard's filter counts either all rows, or those that pass.
std::shared_ptr<SplitReader> ChooseRows(std::shared_ptr<SplitReader> reader, const Fields& split) {
  const bool counts_passing = split.Has("filter") && Fields(split["filter"]).Flag("countsPassing");
  if (split.Has("filter") && !counts_passing) reader = FilterRows(reader, FilterIn(Fields(split["filter"])));
  if (!split.Has("where")) return reader;
  const Fields where(split["where"]);
  reader = KeepRowsWhere(reader, {*Unwrap<Engine>(where["engine"]), where.Index("inputs"), where.Index("storedInputs"),
                                  ListIn(where["places"], IndexIn), where.Index("firstCell")});
  return counts_passing ? FilterRows(reader, FilterIn(Fields(split["filter"]))) : reader;
}

ConstantColumn ConstantIn(const Napi::Value& value) {
  const Fields fields(value);
  return {fields.Index("place"), fields.Text("text"), fields.Flag("isPacked")};
}

Napi::Value RestartsToJs(Napi::Env env, const SplitProgress& progress) {
  Napi::Object gzip = Napi::Object::New(env);
  gzip.Set("crc", progress.restart_finder->crc());
  gzip.Set("restarts", ToArray(env, progress.restarts, [&](const RestartPoint& point) {
             const FilePlace& place = progress.checkpoints[&point - progress.restarts.data()];
             Napi::Object restart = Napi::Object::New(env);
             restart.Set("row", static_cast<double>(place.row));
             restart.Set("line", static_cast<double>(place.line));
             restart.Set("byte", static_cast<double>(place.byte));
             restart.Set("storedByte", static_cast<double>(point.stored_byte));
             restart.Set("crc", point.crc);
             restart.Set("state", ToTypedArray(env, point.state));
             return restart;
           }));
  return gzip;
}

Napi::Value SummaryToJs(Napi::Env env, const SplitProgress& progress) {
  std::vector<double> checkpoints;
  for (const FilePlace& place : progress.checkpoints) {
    checkpoints.insert(checkpoints.end(), {static_cast<double>(place.byte), static_cast<double>(place.line)});
  }
  Napi::Object summary = Napi::Object::New(env);
  summary.Set("endRow", static_cast<double>(progress.next.row));
  summary.Set("wantedRows", static_cast<double>(progress.wanted_rows));
  summary.Set("checkpoints", ToTypedArray(env, checkpoints));
  if (progress.restart_finder) summary.Set("gzip", RestartsToJs(env, progress));
  return summary;
}

Napi::Value NewDictionaries(const Napi::CallbackInfo& call) {
  return Wrap(call.Env(), std::make_shared<TableDictionaries>());
}

Napi::Value AddSplit(const Napi::CallbackInfo& call) {
  const Napi::Env env = call.Env();
  const auto pipeline = Unwrap<Pipeline>(call[0]);
  const Fields split(call[1]);
  const auto channel = std::make_shared<SplitChannel>();
  channel->pipeline = pipeline;
  if (!call[2].IsUndefined()) channel->descriptions = ArrowBatchReader(Unwrap<TableDictionaries>(call[2]));
  const auto finder =
      split.Has("restartBytes") ? std::make_shared<RestartFinder>(split.Count("restartBytes")) : nullptr;
  std::shared_ptr<SplitReader> reader = OpenReader(split, *channel, finder);
  if (split.Has("constants")) reader = AddConstantColumns(reader, ListIn(split["constants"], ConstantIn));
  if (pipeline->options().reads_row_hashes || split.Flag("hasRowHashes")) {
    if (split.Flag("isUnordered")) RefuseRowHashes(split.Count("number"));
    reader = AddRowHashes(reader, split.Text("rowName"), split.Count("firstRow"));
  }
  reader = ChooseRows(reader, split);
  const auto [promise, reply] = Environment::Of(env).OpenPromise(env, env.Undefined(), /*is_awaited=*/false);
  pipeline->Add(
      reader,
      {.split = split.Count("number"),
       .next = {split.Count("firstRow"), split.Count("firstLine"), split.Count("firstByte")},
       .checkpoint_rows = split.Count("checkpointRows"),
       .restart_finder = finder},
      [done = reply](SplitProgress progress) {
        done->Resolve([progress = std::move(progress)](Napi::Env later) { return SummaryToJs(later, progress); });
      });
  Napi::Object added = Napi::Object::New(env);
  added.Set("channel", Wrap(env, channel));
  added.Set("done", promise);
  return added;
}

Napi::Value Push(const Napi::CallbackInfo& call) {
  const auto channel = Unwrap<SplitChannel>(call[0]);
  const auto opened = Environment::Of(call.Env()).OpenPromise(call.Env(), call[1], /*is_awaited=*/false);
  if (const auto bytes = channel->bytes.lock()) {
    channel->Change([&] { bytes->Push(BytesIn(call[1]), opened.reply); });
  } else if (const auto batches = channel->batches.lock()) {
    const auto batch = std::make_shared<ArrowBatch>(channel->descriptions.Read(call[1]));
    batch->lease = opened.reply;
    channel->Change([&] { batches->Push(batch); });
  }
  return opened.promise;
}

Napi::Value EndChannel(const Napi::CallbackInfo& call) {
  const auto channel = Unwrap<SplitChannel>(call[0]);
  channel->Change([&] {
    if (const auto bytes = channel->bytes.lock()) bytes->End();
    if (const auto batches = channel->batches.lock()) batches->End();
  });
  channel->descriptions = ArrowBatchReader();
  return call.Env().Undefined();
}

Napi::Value EndSplits(const Napi::CallbackInfo& call) {
  Unwrap<Pipeline>(call[0])->End();
  return call.Env().Undefined();
}

Napi::Value ReadProgress(const Napi::CallbackInfo& call) {
  const Napi::Env env = call.Env();
  const Pipeline::Progress progress = Unwrap<Pipeline>(call[0])->progress();
  Napi::Object result = Napi::Object::New(env);
  result.Set("rows", static_cast<double>(progress.rows));
  result.Set("bytes", static_cast<double>(progress.source_bytes));
  result.Set("badRows", static_cast<double>(progress.bad_rows));
  result.Set("filteredRows", static_cast<double>(progress.filtered_rows));
  const std::vector<Error> unseen(
      progress.skipped.begin() + std::min<ptrdiff_t>(IndexIn(call[1]), std::ssize(progress.skipped)),
      progress.skipped.end());
  result.Set("skipped", ToArray(env, unseen, [&](const Error& error) { return ToJs(env, error).Value(); }));
  return result;
}

Napi::Value ClosePipeline(const Napi::CallbackInfo& call) {
  const auto opened = Environment::Of(call.Env()).OpenPromise(call.Env(), call.Env().Undefined(), /*is_awaited=*/true);
  Unwrap<Pipeline>(call[0])->Close(opened.reply);
  return opened.promise;
}

}  // namespace

FileStamp FileIn(const Fields& split) {
  const Fields fields(split["local"]);
  return {fields.Text("path"),        fields.Count("sizeBytes"), fields.Number("modifiedMs"),
          fields.Number("changedMs"), fields.Number("inode"),    fields.Text("attributes")};
}

void ExportSplits(Napi::Object& exports) {
  Export<NewDictionaries>(exports, "newDictionaries");
  Export<AddSplit>(exports, "addSplit");
  Export<Push>(exports, "push");
  Export<EndChannel>(exports, "endChannel");
  Export<EndSplits>(exports, "endSplits");
  Export<ReadProgress>(exports, "readProgress");
  Export<ClosePipeline>(exports, "closePipeline");
}

}  // namespace serrate
