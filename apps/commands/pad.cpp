// `pad` and `unpad`, which are mirror images.
#include "yoke/pad.hpp"

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>

#include "commands/read_element.hpp"
#include "io/base/array.hpp"

namespace yoke::cli {
namespace {

/// The array before and after, and the same change as one to a matrix.
struct Reshaping {
  io::Layout before;
  io::Layout after;
  PadOptions matrix;
};

std::uint64_t product_of(plugin::Shape::const_iterator first, plugin::Shape::const_iterator last) {
  return io::Layout{DType::u8, {first, last}}.size();
}

Reshaping plan_reshaping(const plugin::Host& host, PadDirection direction) {
  const plugin::Layout& input = host.layout(0);
  const std::uint64_t columns = host.arguments().whole("--pad");
  if (input.shape.empty()) throw InvalidArgument("a single value has no axis to pad or unpad");
  const io::Layout before{input.dtype, input.shape, input.colour};
  io::Layout after = before;
  const auto axis = after.shape.end() - (input.colour ? 2 : 1);
  const std::uint64_t width = *axis;
  if (direction == PadDirection::unpad && columns > width) {
    throw InvalidArgument("--pad " + std::to_string(columns) + " is more than the " +
                          std::to_string(width) + " columns that there are");
  }
  if (direction == PadDirection::pad &&
      columns > std::numeric_limits<std::uint64_t>::max() - width) {
    throw InvalidArgument("with --pad " + std::to_string(columns) + " the size overflows");
  }
  *axis = direction == PadDirection::pad ? width + columns : width - columns;
  const std::uint64_t channels = input.colour ? input.shape.back() : 1;
  const plugin::Shape padded_row{std::max(width, *axis), channels};
  const std::uint64_t cols = std::min(width, *axis) * channels;
  PadOptions matrix{.rows = product_of(after.shape.begin(), axis),
                    .cols = cols,
                    .pad = product_of(padded_row.begin(), padded_row.end()) - cols,
                    .task_size = host.task_size()};
  if (direction == PadDirection::pad)
    matrix.fill = read_element(host.arguments(), "--fill", input.dtype);
  return {before, after, matrix};
}

class PadInstance final : public plugin::Instance {
 public:
  PadInstance(plugin::Host& host, PadDirection direction)
      : host_(host),
        direction_(direction),
        change_(plan_reshaping(host, direction)),
        buffer_(host.read_for_update(0, std::max(change_.before.size(), change_.after.size()))) {}

  WorkloadRef fresh() override { return workload_.emplace(buffer_, change_.matrix, direction_); }

  plugin::Result result() override {
    const io::Layout& after = change_.after;
    return {.text = change_.before.text() + " became " + after.text() + ", in place",
            .fields = {{"dtype", std::string(name(after.dtype))}, {"shape", View(after.shape)}},
            .array = reshaped(),
            .shape = after.shape,
            .colour = after.channels};
  }

  std::string mismatch() override {
    if (change_.after.size() == 0) return {};  // However many empty rows there are.
    if (!expected_) {
      const auto plain = direction_ == PadDirection::pad ? reference::pad : reference::unpad;
      expected_ = std::make_unique<io::HostArray>(change_.after);
      plain(host_.original(0), expected_->view(), change_.matrix);
    }
    return plugin::difference(reshaped(), expected_->view());
  }

 private:
  View reshaped() { return host_.on_host(io::slice(buffer_, 0, change_.after.size())); }

  plugin::Host& host_;
  PadDirection direction_;
  Reshaping change_;
  MutableView buffer_;
  std::optional<Padding> workload_;
  std::unique_ptr<io::HostArray> expected_;
};

plugin::Command pad_command() {
  return {.name = "pad",
          .summary = "Add columns to each row, in place",
          .options = {{"--pad", "Columns to add", "E", "24", {}, true},
                      {"--fill", "Their value", "V", "0"}},
          .inputs = {{.dtype = DType::f64, .shape = {8192, 1000}}},
          .prepare = [](plugin::Host& host) {
            return std::make_unique<PadInstance>(host, PadDirection::pad);
          }};
}

plugin::Command unpad_command() {
  return {.name = "unpad",
          .summary = "Remove the last columns of each row, in place",
          .options = {{"--pad", "Columns to remove", "E", "24", {}, true}},
          .inputs = {{.dtype = DType::f64, .shape = {8192, 1024}}},
          .prepare = [](plugin::Host& host) {
            return std::make_unique<PadInstance>(host, PadDirection::unpad);
          }};
}

}  // namespace
}  // namespace yoke::cli

YOKE_PLUGIN(yoke::cli::pad_command(), yoke::cli::unpad_command())
