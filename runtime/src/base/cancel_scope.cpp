#include "yoke/detail/cancel_scope.hpp"

#include <utility>

namespace yoke::detail {
namespace {

thread_local const CancelScope* innermost_scope = nullptr;

}  // namespace

CancelScope::CancelScope(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost_scope, this)) {}

CancelScope::~CancelScope() { innermost_scope = outer_; }

void CancelScope::check() {
  if (innermost_scope != nullptr) innermost_scope->check_();
}

}  // namespace yoke::detail
