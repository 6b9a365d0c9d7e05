#include <filesystem>
#include <system_error>

#include "binding/exports.h"
#include "binding/handle.h"

namespace serrate {
namespace {

/// Owns an unfinished file or folder. A terminated worker runs no more JavaScript, but its handles are still freed.
class Draft {
 public:
  explicit Draft(const std::string& path) : path_(path) {}
  ~Draft() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

 private:
  const std::filesystem::path path_;
};

Napi::Value OwnDraft(const Napi::CallbackInfo& call) {
  return Wrap(call.Env(), std::make_shared<Draft>(TextIn(call[0])));
}

}  // namespace

void ExportDrafts(Napi::Object& exports) { Export<OwnDraft>(exports, "ownDraft"); }

}  // namespace serrate
