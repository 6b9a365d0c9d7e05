// The shipped addon's entry point. The test addon links every other file, and has its own in test/native.
#include "binding/exports.h"

namespace serrate {

NODE_API_MODULE(serrate, InitAddon)

}  // namespace serrate
