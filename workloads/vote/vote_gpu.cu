#include "vote/vote_body.cuh"
#include "vote/vote_program.hpp"
#include "yoke/kernel.cuh"
#include "yoke/vote.hpp"

namespace yoke {
namespace {

detail::WarpVote warp_vote(VoteOp op) {
  if (op == VoteOp::any) return detail::WarpVote::any;
  return op == VoteOp::all ? detail::WarpVote::all : detail::WarpVote::ballot;
}

}  // namespace

Kernel Vote::gpu(GpuContext& gpu) const {
  const KernelShape shape{.shared_bytes = detail::vote_tile_bytes + detail::tile_slack_bytes};
  return detail::dispatch_word(values_.dtype, [&](auto word) {
    using Word = decltype(word);
    const detail::VoteBody<Word> body{
        .task_groups = task_groups_,
        .nonzero_bits = static_cast<Word>(detail::nonzero_bits(values_.dtype)),
        .op = warp_vote(op_)};
    if (jit_) return detail::vote_program(values_.dtype).kernel(gpu, body, shape);
    return kernel(body, shape);
  });
}

}  // namespace yoke
