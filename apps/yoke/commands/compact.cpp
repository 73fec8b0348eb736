#include "yoke/compact.hpp"

#include <cstring>
#include <memory>

#include "commands/read_element.hpp"
#include "yoke/io.hpp"

namespace yoke::cli {
namespace {

CompactOptions compact_options(const plugin::Host& host) {
  const DType dtype = host.layout(0).dtype;
  const CompactOptions options{read_element(host.arguments(), "--drop", dtype), host.task_size()};
  // A compaction of nothing refuses bad options before the data is read.
  static_cast<void>(Compaction({nullptr, 0, dtype}, options));
  return options;
}

class CompactInstance final : public plugin::Instance {
 public:
  explicit CompactInstance(plugin::Host& host)
      : host_(host),
        options_(compact_options(host)),
        buffer_(host.read_for_update(0, host.layout(0).size())) {}

  WorkloadRef fresh() override {
    workload_ = std::make_unique<Compaction>(buffer_, options_);
    return *workload_;
  }

  plugin::Result result() override {
    const View values = kept();
    return {.text = "kept " + std::to_string(values.size) + " of " + std::to_string(buffer_.size) +
                    " elements, in place",
            .fields = {{"kept", values.size}, {"dropped", buffer_.size - values.size}},
            .array = values};
  }

  std::string mismatch() override {
    if (!expected_) {
      expected_ = std::make_unique<io::HostArray>(io::Layout{buffer_.dtype, {buffer_.size}});
      expected_count_ = reference::compact(host_.original(0), expected_->view(), options_);
    }
    return plugin::difference(kept(), io::slice(expected_->view(), 0, expected_count_));
  }

 private:
  View kept() { return host_.on_host(io::slice(buffer_, 0, workload_->kept())); }

  plugin::Host& host_;
  CompactOptions options_;
  MutableView buffer_;
  std::unique_ptr<Compaction> workload_;
  std::unique_ptr<io::HostArray> expected_;
  std::uint64_t expected_count_ = 0;
};

/// Zeroes about half of the elements, by a bit that is random in every type.
void zero_half(MutableView stretch, std::uint64_t /*first*/) {
  const std::size_t width = size_of(stretch.dtype);
  auto* bytes = static_cast<unsigned char*>(stretch.data);
  for (std::uint64_t at = 0; at < stretch.size * width; at += width) {
    if ((bytes[at] & 0x80) != 0) std::memset(bytes + at, 0, width);
  }
}

plugin::Command compact_command() {
  return {.name = "compact",
          .summary = "Remove the elements that equal a value, in place, keeping order",
          .options = {{"--drop", "The value to remove", "V", "0", {}, true}},
          .inputs = {{.dtype = DType::i32, .rework = zero_half, .only_moved = true}},
          .prepare = [](plugin::Host& host) { return std::make_unique<CompactInstance>(host); }};
}

}  // namespace
}  // namespace yoke::cli

YOKE_PLUGIN(yoke::cli::compact_command())
