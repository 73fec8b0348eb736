// Commands that go wrong, each in its own way. Each task adds 1 to its own element.
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <thread>

#include "yoke/plugin.hpp"

namespace {

namespace plugin = yoke::plugin;

enum class Flaw : std::uint8_t {
  none,
  slow,
  throws,
  skips_a_task,
  not_repeatable,
  stuck,
  no_array,
  wrong_shape
};

class Marker final : public plugin::Instance {
 public:
  Marker(plugin::Host& host, Flaw flaw)
      : host_(host),
        flaw_(flaw),
        marks_(host.allocate(yoke::DType::u8, host.arguments().whole("--tasks"))) {
    if (flaw != Flaw::stuck) return;
    announce();
    std::this_thread::sleep_for(std::chrono::minutes(5));
  }

  [[nodiscard]] yoke::Plan plan() const {
    return {.name = "marker \"\xFF\" #1",
            .tasks = marks_.size,
            .task_bytes = 1,
            .repeatable = flaw_ == Flaw::not_repeatable,
            .max_claim = 2,
            .max_lease = 2};
  }

  void cpu(const yoke::Claim& claim) const {
    for (std::uint64_t task = claim.tasks().begin; task < claim.tasks().end; ++task) {
      if (flaw_ == Flaw::throws && task == 7) throw std::runtime_error("task 7 is unlucky");
      if (flaw_ == Flaw::skips_a_task && task == 7) continue;
      if (flaw_ == Flaw::slow && task == 0) announce();
      if (flaw_ == Flaw::slow) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      ++static_cast<std::uint8_t*>(marks_.data)[task];
    }
  }

  // Only so that an emulated device takes part, which runs cpu() in its place.
  static yoke::Kernel gpu(yoke::GpuContext& /*gpu*/) { throw yoke::GpuError("there is no kernel"); }

  yoke::WorkloadRef fresh() override { return *this; }

  plugin::Result result() override {
    const plugin::Arguments& arguments = host_.arguments();
    plugin::Result result{.fields = {{"a \"name\" \xFF", "a\nline"}}};
    if (arguments.has("--echo")) {
      result.fields = {{"echo", true},
                       {"height", static_cast<unsigned>(arguments.whole("--window", {}, 1))}};
    }
    if (arguments.has("--seed") && arguments.has("--policy")) {
      result.fields = {{"policy", arguments.text("--policy")}};
    }
    if (flaw_ != Flaw::no_array) result.array = host_.on_host(marks_);
    if (flaw_ == Flaw::wrong_shape) result.shape = plugin::Shape{2, 3};
    return result;
  }

  std::string mismatch() override {
    const std::vector<std::uint8_t> once(marks_.size, 1);
    return plugin::difference(host_.on_host(marks_), once);
  }

 private:
  // Lets a test send its signal once the work is under way.
  static void announce() { static_cast<void>(std::fputs("started\n", stderr)); }

  plugin::Host& host_;
  Flaw flaw_;
  yoke::MutableView marks_;
};

plugin::Command marker(const std::string& name, Flaw flaw) {
  return {.name = name,
          .options = {{"--tasks", "How many", "N", "64"},
                      {"--window", "Two values", "W H", "3 5"},
                      {"--echo", "Report the second"}},
          .prepare = [flaw](plugin::Host& host) { return std::make_unique<Marker>(host, flaw); }};
}

plugin::Command with_common_names() {
  plugin::Command command = marker("takes-names", Flaw::none);
  command.options.insert(command.options.end(), {{"--seed", "A flag here"},
                                                 {"--policy", "Any word here", "WORD", "mine"},
                                                 {"--stats", "A flag here"},
                                                 {"--steps", "A flag here"},
                                                 {"-o", "A flag here"}});
  return command;
}

}  // namespace

YOKE_PLUGIN(marker("sound", Flaw::none), marker("slow", Flaw::slow), marker("throws", Flaw::throws),
            marker("skips", Flaw::skips_a_task), marker("not-repeatable", Flaw::not_repeatable),
            marker("stuck", Flaw::stuck), marker("no-array", Flaw::no_array),
            marker("wrong-shape", Flaw::wrong_shape), with_common_names())
