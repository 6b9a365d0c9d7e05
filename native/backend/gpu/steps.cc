#include "backend/gpu/steps.h"

namespace serrate {

void Steps::Fork(const Step& step) {
  ++current_->open;
  Run(*current_, step);
}

void Steps::AfterWait(Step step) {
  ++current_->open;
  waiting_.emplace_back(current_, std::move(step));
}

void Steps::Resume() {
  for (const auto& [scope, step] : std::exchange(waiting_, {})) {
    Run(*scope, step);
    Advance(*scope);
  }
}

void Steps::Clear() {
  waiting_.clear();
  scopes_.resize(1);
  current_ = &(scopes_[0] = {});
}

void Steps::Run(Scope& parent, const Step& step) {
  Scope& own = scopes_.emplace_back(Scope{&parent});
  Scope* const outer = std::exchange(current_, &own);
  step();
  current_ = outer;
  if (own.open == 0) --parent.open;
}

void Steps::Advance(Scope& from) {
  for (Scope* scope = &from;; scope = scope->parent, --scope->open) {
    for (; scope->open == 0 && !scope->later.empty(); scope->later.pop_front()) {
      ++scope->open;
      Run(*scope, scope->later.front());
    }
    if (scope->open > 0 || scope->parent == nullptr) return;
  }
}

}  // namespace serrate
