// Makes Threshold a command: yoke --plugin libthreshold.so threshold [FILE] --level L
#include <algorithm>
#include <limits>
#include <memory>
#include <string>
#include <vector>
#include <yoke/plugin.hpp>

#include "threshold.hpp"

namespace {

namespace plugin = yoke::plugin;

class ThresholdInstance final : public plugin::Instance {
 public:
  explicit ThresholdInstance(plugin::Host& host) : host_(host) {
    constexpr double widest = std::numeric_limits<float>::max();
    job_.level = static_cast<float>(std::clamp(host.arguments().real("--level"), -widest, widest));
    job_.task_size = host.task_size() != 0 ? host.task_size() : 16384;
    if (host.layout(0).dtype != yoke::DType::f32)
      throw yoke::InvalidArgument("threshold takes f32");
    job_.samples = host.read(0);
    job_.mask = host.allocate(yoke::DType::u8, job_.samples.size);
  }

  yoke::WorkloadRef fresh() override {
    job_.above = 0;
    return job_;
  }

  plugin::Result result() override {
    return {.text = std::to_string(job_.above) + " samples are above the level",
            .fields = {{"above", job_.above}},
            .array = host_.on_host(job_.mask),
            .shape = host_.layout(0).shape};
  }

  std::string mismatch() override {
    std::vector<std::uint8_t> mask;
    std::uint64_t above = 0;
    for (const float sample : host_.original(0).as<float>()) {
      mask.push_back(sample > job_.level ? 1 : 0);
      above += mask.back();
    }
    if (above != job_.above) return "the count should be " + std::to_string(above);
    return plugin::difference(host_.on_host(job_.mask), mask);
  }

 private:
  plugin::Host& host_;
  Threshold job_;
};

plugin::Command threshold_command() {
  return {.name = "threshold",
          .summary = "Mark and count the samples above a level",
          .options = {{.name = "--level", .help = "The level", .values = "L", .fallback = "0.5"}},
          .inputs = {{.dtype = yoke::DType::f32}},
          .prepare = [](plugin::Host& host) { return std::make_unique<ThresholdInstance>(host); }};
}

}  // namespace

YOKE_PLUGIN(threshold_command())
