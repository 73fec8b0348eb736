#include "yoke/vote.hpp"

namespace yoke::reference {

std::vector<std::uint32_t> vote(View values, const VoteOptions& options) {
  std::vector<std::uint32_t> groups(vote_groups(values.size), options.op == VoteOp::all ? 1 : 0);
  const auto cast = [&](std::uint64_t index, bool truth) {
    std::uint32_t& answer = groups[index / vote_group_size];
    if (options.op == VoteOp::any && truth) answer = 1;
    if (options.op == VoteOp::all && !truth) answer = 0;
    if (options.op == VoteOp::ballot && truth) answer |= 1U << (index % vote_group_size);
  };
  dispatch(values.dtype, [&](auto zero) {
    std::uint64_t index = 0;
    for (const auto value : values.as<decltype(zero)>()) cast(index++, value != zero);
  });
  return groups;
}

}  // namespace yoke::reference
