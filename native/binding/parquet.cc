#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/handle.h"
#include "binding/splits.h"
#include "formats/parquet/row_group_reader.h"

namespace serrate {
namespace {

using parquet::Footer;
using parquet::Projection;

Napi::Value NodeToJs(Napi::Env env, const parquet::SchemaNode& node) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("name", node.name);
  result.Set("format", node.format);
  result.Set("isNullable", node.IsNullable());
  result.Set("children", ToArray(env, node.children, [&](const auto& child) { return NodeToJs(env, child); }));
  return result;
}

Napi::Value FooterToJs(Napi::Env env, const std::shared_ptr<Footer>& footer) {
  std::vector<double> rows(footer->group_count());
  for (size_t group = 0; group < rows.size(); ++group) rows[group] = static_cast<double>(footer->RowsOf(group));
  Napi::Object result = Napi::Object::New(env);
  result.Set("handle", Wrap(env, footer));
  result.Set("columns", ToArray(env, footer->schema().columns, [&](const auto& node) { return NodeToJs(env, node); }));
  result.Set("arrowSchema", footer->arrow_schema());
  result.Set("groupRows", ToTypedArray(env, rows));
  return result;
}

Napi::Value ReadFooter(const Napi::CallbackInfo& call) {
  const auto work = [bytes = BytesIn(call[0]), data_end = CountIn(call[1])]() -> Environment::Make {
    return [footer = std::make_shared<Footer>(bytes, data_end)](Napi::Env env) { return FooterToJs(env, footer); };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[0], 1, work);
}

Napi::Value Project(const Napi::CallbackInfo& call) {
  const auto requests = ListIn(call[1], [](const Napi::Value& value) {
    const Fields fields(value);
    return Projection::Request{ListIn(fields["path"], IndexIn), ArrowBatchReader().ReadArray(fields["type"])};
  });
  return Wrap(call.Env(), std::make_shared<Projection>(Unwrap<Footer>(call[0]), requests, IndexIn(call[2])));
}

/// Reads a row group outside any pipeline, one call at a time.
struct RowGroupCursor {
  std::shared_ptr<SplitReader> reader;
  uint64_t next_ticket = 0;
  Workspace workspace;
};

Napi::Value OpenCursor(const Napi::CallbackInfo& call) {
  const auto channel = std::make_shared<SplitChannel>();
  const auto cursor = std::make_shared<RowGroupCursor>();
  cursor->reader = OpenParquetSplit(Fields(call[0]), *channel);
  Napi::Object opened = Napi::Object::New(call.Env());
  opened.Set("channel", Wrap(call.Env(), channel));
  opened.Set("cursor", Wrap(call.Env(), cursor));
  return opened;
}

Napi::Value ReadCursor(const Napi::CallbackInfo& call) {
  const auto work = [cursor = Unwrap<RowGroupCursor>(call[0])]() -> Environment::Make {
    Chunk chunk;
    while (chunk.rows == 0 && cursor->reader->Poll() == SplitReader::State::kReady) {
      cursor->reader->Claim();
      chunk = cursor->reader->Read(cursor->next_ticket++, cursor->workspace, [] {});
    }
    std::vector<std::vector<uint8_t>> packed;
    packed.reserve(chunk.columns.size());
    for (const Column& column : chunk.columns) {
      packed.emplace_back(column.leaves.data, column.leaves.data + column.leaves.end_byte);
    }
    return [rows = chunk.rows, packed = std::move(packed)](Napi::Env env) -> Napi::Value {
      Napi::Object result = Napi::Object::New(env);
      result.Set("rows", rows);
      result.Set("columns", ToArray(env, packed, [&](const auto& bytes) { return ToTypedArray(env, bytes); }));
      return result;
    };
  };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call.Env().Undefined(), 1, work);
}

Napi::Value RequestToJs(Napi::Env env, const RemoteFile::Request& request) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("range", request.range);
  result.Set("begin", static_cast<double>(request.begin));
  result.Set("end", static_cast<double>(request.end));
  return result;
}

Napi::Value NextRequests(const Napi::CallbackInfo& call) {
  const auto opened = Environment::Of(call.Env()).OpenPromise(call.Env(), call.Env().Undefined(), /*is_awaited=*/false);
  if (const auto remote = Unwrap<SplitChannel>(call[0])->remote.lock()) {
    remote->AwaitRequests([reply = opened.reply](std::vector<RemoteFile::Request> requests) {
      reply->Resolve([requests = std::move(requests)](Napi::Env env) -> Napi::Value {
        return ToArray(env, requests, [&](const RemoteFile::Request& request) { return RequestToJs(env, request); });
      });
    });
  }
  return opened.promise;
}

Napi::Value Supply(const Napi::CallbackInfo& call) {
  const auto channel = Unwrap<SplitChannel>(call[0]);
  const auto opened = Environment::Of(call.Env()).OpenPromise(call.Env(), call[2], /*is_awaited=*/false);
  if (const auto remote = channel->remote.lock()) remote->Supply(IndexIn(call[1]), BytesIn(call[2]), opened.reply);
  channel->Change([] {});
  return call.Env().Undefined();
}

}  // namespace

std::shared_ptr<SplitReader> OpenParquetSplit(const Fields& split, SplitChannel& channel) {
  const Fields fields(split["parquet"]);
  const auto remote = split.Has("local") ? nullptr : std::make_shared<RemoteFile>();
  channel.remote = remote;
  return parquet::OpenRowGroup(remote ? remote : OpenLocalRandomAccess(FileIn(split)),
                               Unwrap<Projection>(fields["projection"]),
                               {fields.Count("group"), split.Index("blockRows"), fields.Count("storedBytes")});
}

void ExportParquet(Napi::Object& exports) {
  Export<ReadFooter>(exports, "readParquetFooter");
  Export<Project>(exports, "projectParquet");
  Export<OpenCursor>(exports, "openParquetCursor");
  Export<ReadCursor>(exports, "readParquetCursor");
  Export<NextRequests>(exports, "nextRequests");
  Export<Supply>(exports, "supply");
}

}  // namespace serrate
