#include "memory/scratch_pool.hpp"

#include <algorithm>
#include <bit>

namespace yoke::detail {

ScratchPool::Handle ScratchPool::borrow(std::size_t size) {
  // Few distinct sizes, so that a block soon finds a second use.
  size = std::bit_ceil(std::max<std::size_t>(size, 64 << 10));
  const std::scoped_lock lock(mutex_);
  const auto fit = std::ranges::find_if(idle_, [&](auto& block) { return block->size() == size; });
  if (fit == idle_.end()) return {new Scratch(size), {this}};
  Handle loan(fit->release(), {this});
  idle_.erase(fit);
  return loan;
}

void ScratchPool::Return::operator()(Scratch* scratch) const {
  const std::scoped_lock lock(pool->mutex_);
  pool->idle_.emplace_back(scratch);
  if (pool->idle_.size() > most_idle) pool->idle_.erase(pool->idle_.begin());
}

}  // namespace yoke::detail
