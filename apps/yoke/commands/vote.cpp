#include "yoke/vote.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "yoke/plugin.hpp"

namespace yoke::cli {
namespace {

constexpr std::size_t groups_shown = 8;

VoteOptions vote_options(const plugin::Host& host) {
  const std::string& op = host.arguments().text("--op");
  VoteOptions options{.jit = host.arguments().has("--jit"), .task_size = host.task_size()};
  if (op == "any") options.op = VoteOp::any;
  if (op == "all") options.op = VoteOp::all;
  return options;
}

std::string groups_text(std::span<const std::uint32_t> groups, VoteOp op) {
  const auto nonzero = std::ssize(groups) - std::ranges::count(groups, 0U);
  std::string text = fmt::format("{} groups, {} of them nonzero:", groups.size(), nonzero);
  for (const std::uint32_t group : groups.first(std::min(groups.size(), groups_shown))) {
    text += op == VoteOp::ballot ? fmt::format(" {:#010x}", group) : fmt::format(" {}", group);
  }
  return groups.size() > groups_shown ? text + " ..." : text;
}

class VoteInstance final : public plugin::Instance {
 public:
  explicit VoteInstance(plugin::Host& host)
      : host_(host),
        options_(vote_options(host)),
        values_(host.read(0)),
        groups_(host.allocate(DType::u32, vote_groups(values_.size))) {}

  WorkloadRef fresh() override { return workload_.emplace(values_, groups_, options_); }

  plugin::Result result() override {
    const View groups = host_.on_host(groups_);
    return {.text = groups_text(groups.as<std::uint32_t>(), options_.op),
            .fields = {{"groups", groups}},
            .array = groups};
  }

  std::string mismatch() override {
    if (!expected_) expected_ = reference::vote(host_.original(0), options_);
    return plugin::difference(host_.on_host(groups_), *expected_);
  }

 private:
  plugin::Host& host_;
  VoteOptions options_;
  View values_;
  MutableView groups_;
  std::optional<Vote> workload_;
  std::optional<std::vector<std::uint32_t>> expected_;
};

/// The groups take turns: all false, odd lanes true, even lanes true, and all true.
void lane_patterns(MutableView stretch, std::uint64_t first) {
  dispatch(stretch.dtype, [&](auto zero) {
    std::uint64_t index = first;
    for (auto& element : stretch.as<decltype(zero)>()) {
      const std::uint64_t pattern = index / vote_group_size % 4;
      const bool is_true = (pattern & (index % 2 == 1 ? 1U : 2U)) != 0;
      if (!is_true) {
        element = zero;
      } else if (element == zero) {
        element = 1;
      }
      ++index;
    }
  });
}

plugin::Command vote_command() {
  return {.name = "vote",
          .summary = "One answer for each 32 elements, of which the nonzero ones are true",
          .options = {{"--op", "What to ask", "", "ballot", {"any", "all", "ballot"}, true},
                      {"--jit", "Compile the kernel at run time, with NVRTC"}},
          .inputs = {{.dtype = DType::i32, .rework = lane_patterns}},
          .prepare = [](plugin::Host& host) { return std::make_unique<VoteInstance>(host); }};
}

}  // namespace
}  // namespace yoke::cli

YOKE_PLUGIN(yoke::cli::vote_command())
