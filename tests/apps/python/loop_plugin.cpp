// A plugin whose workload is a loop, which takes its input as a span.
#include "yoke/algorithm.hpp"
#include "yoke/plugin.hpp"

namespace {

namespace plugin = yoke::plugin;

class Twice final : public plugin::Instance {
 public:
  explicit Twice(plugin::Host& host)
      : host_(host), in_(host.read(0)), out_(host.allocate(yoke::DType::f32, in_.size)) {}

  yoke::WorkloadRef fresh() override {
    return yoke::loop({0, in_.size},
                      yoke::uses(yoke::read(in_.as<float>()), yoke::overwrite(out_.as<float>())),
                      [](std::uint64_t i, yoke::Tile<const float> in, yoke::Tile<float> out) {
                        out[i] = 2 * in[i];
                      });
  }

  plugin::Result result() override {
    return {.array = host_.on_host(out_), .shape = host_.layout(0).shape};
  }

  std::string mismatch() override { return {}; }

 private:
  plugin::Host& host_;
  yoke::View in_;
  yoke::MutableView out_;
};

plugin::Command twice_command() {
  return {.name = "twice",
          .inputs = {{.dtype = yoke::DType::f32}},
          .prepare = [](plugin::Host& host) { return std::make_unique<Twice>(host); }};
}

}  // namespace

YOKE_PLUGIN(twice_command())
