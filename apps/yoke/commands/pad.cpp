// `pad` and `unpad`, which are mirror images.
#include "yoke/pad.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "commands/axes.hpp"
#include "commands/read_element.hpp"
#include "yoke/io.hpp"

namespace yoke::cli {
namespace {

std::vector<std::size_t> chosen_axes(plugin::Host& host) {
  const plugin::Shape& shape = host.layout(0).shape;
  const auto count = std::ssize(shape);
  if (count == 0) throw InvalidArgument("a single value has no axis to pad or unpad");
  if (!host.arguments().has("--axis")) {
    if (!host.layout(0).channels && count == 3 && shape.back() <= 4) {
      host.runtime().logger()->warn(
          "this works on the last axis, of {}; if that is the channels of a pixel, give --axis 1",
          shape.back());
    }
    return {shape.size() - (host.layout(0).channels ? 2 : 1)};
  }
  return named_axes({host.arguments()}, count);
}

/// The axes with their lengths as they are now, and with the amounts of the options.
std::vector<PadAxis> asked_axes(plugin::Host& host) {
  const plugin::Arguments& arguments = host.arguments();
  const std::vector<std::size_t> chosen = chosen_axes(host);
  std::vector<PadAxis> axes;
  for (const std::uint64_t length : host.layout(0).shape) axes.push_back({length});
  const auto read = [&](const std::string& option, std::uint64_t PadAxis::* amount,
                        std::uint64_t least) {
    const std::vector<plugin::Arguments> items = arguments.items(option);
    if (items.size() != 1 && items.size() != chosen.size()) {
      throw InvalidArgument(fmt::format("{} takes one number, or one for each of --axis, not '{}'",
                                        option, arguments.text(option)));
    }
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      axes[chosen[at]].*amount = items[at % items.size()].whole(option, {least});
    }
  };
  if (arguments.has("--before")) read("--before", &PadAxis::before, 0);
  if (arguments.has("--to-multiple")) read("--to-multiple", &PadAxis::multiple, 1);
  if (arguments.has("--pad") || (!arguments.has("--before") && !arguments.has("--to-multiple"))) {
    read("--pad", &PadAxis::after, 0);
  }
  return axes;
}

PadOptions pad_options(plugin::Host& host, PadDirection direction) {
  const plugin::Arguments& arguments = host.arguments();
  PadOptions options{.task_size = host.task_size(), .axes = asked_axes(host)};
  if (direction == PadDirection::pad) {
    options.fill = read_element(arguments, "--fill", host.layout(0).dtype);
    options.mode = arguments.choice("--mode", all_pad_modes);
    if (options.mode != PadMode::constant && arguments.has("--fill"))
      throw InvalidArgument("--fill is for --mode constant");
    return options;
  }
  for (PadAxis& axis : options.axes) {
    if (axis.before > axis.length || axis.after > axis.length - axis.before) {
      const std::string before =
          axis.before != 0 ? fmt::format("--before {} with ", axis.before) : "";
      throw InvalidArgument(
          fmt::format("{}--pad {} is more than the {} {} that there are", before, axis.after,
                      axis.length, arguments.has("--axis") ? "steps along the axis" : "columns"));
    }
    axis.length -= axis.before + axis.after;
  }
  return options;
}

Layout layout_of(const Layout& input, const PadOptions& options, bool padded) {
  Layout layout{input.dtype, {}, input.channels};
  for (const PadAxis& axis : options.axes)
    layout.shape.push_back(padded ? axis.padded() : axis.length);
  return layout;
}

class PadInstance final : public plugin::Instance {
 public:
  PadInstance(plugin::Host& host, PadDirection direction)
      : host_(host),
        direction_(direction),
        options_(pad_options(host, direction)),
        before_(layout_of(host.layout(0), options_, direction == PadDirection::unpad)),
        after_(layout_of(host.layout(0), options_, direction == PadDirection::pad)),
        buffer_(host.read_for_update(0, std::max(before_.size(), after_.size()))) {}

  WorkloadRef fresh() override {
    if (options_.mode != PadMode::constant) return detail::pad_with_border(buffer_, options_);
    return workload_.emplace(buffer_, options_, direction_);
  }

  plugin::Result result() override {
    const std::shared_ptr<const io::Metadata>& metadata = host_.layout(0).metadata;
    return {.text = before_.text() + " became " + after_.text() + ", in place",
            .fields = {{"dtype", std::string(name(after_.dtype))}, {"shape", View(after_.shape)}},
            .array = reshaped(),
            .shape = after_.shape,
            .colour = after_.channels,
            .metadata = metadata ? io::padded(*metadata, options_, direction_) : nullptr};
  }

  std::string mismatch() override {
    if (after_.size() == 0) return {};  // However many empty rows there are.
    if (!expected_) {
      const auto plain = direction_ == PadDirection::pad ? reference::pad : reference::unpad;
      expected_ = std::make_unique<io::HostArray>(after_);
      plain(host_.original(0), expected_->view(), options_);
    }
    return plugin::difference(reshaped(), expected_->view());
  }

 private:
  View reshaped() { return host_.on_host(io::slice(buffer_, 0, after_.size())); }

  plugin::Host& host_;
  PadDirection direction_;
  PadOptions options_;
  Layout before_;
  Layout after_;
  MutableView buffer_;
  std::optional<Padding> workload_;
  std::unique_ptr<io::HostArray> expected_;
};

plugin::Option axis_option() {
  return {"--axis", "Which axes, from 0, or from -1 for the last (default the columns)",
          "K[,K...]"};
}

plugin::Command pad_command() {
  return {
      .name = "pad",
      .summary = "Add columns, or a border on any axes, in place",
      .options = {{"--pad,--after",
                   "How many to add at the end",
                   "N",
                   "24",
                   {},
                   true,
                   {"--before", "--to-multiple"}},
                  {"--before", "How many to add at the start", "N"},
                  {"--to-multiple", "Add at the end until the length is a multiple of this", "M"},
                  axis_option(),
                  {"--mode", "What they hold, as in numpy.pad", "", "constant",
                   plugin::names_of(all_pad_modes)},
                  {"--fill", "The constant", "V", "0"}},
      .inputs = {{.dtype = DType::f64, .shape = {8192, 1000}, .only_moved = true}},
      .prepare = [](plugin::Host& host) {
        return std::make_unique<PadInstance>(host, PadDirection::pad);
      }};
}

plugin::Command unpad_command() {
  return {
      .name = "unpad",
      .summary = "Remove columns, or a border on any axes, in place",
      .options =
          {{"--pad,--after", "How many to remove at the end", "N", "24", {}, true, {"--before"}},
           {"--before", "How many to remove at the start", "N"},
           axis_option()},
      .inputs = {{.dtype = DType::f64, .shape = {8192, 1024}, .only_moved = true}},
      .prepare = [](plugin::Host& host) {
        return std::make_unique<PadInstance>(host, PadDirection::unpad);
      }};
}

}  // namespace
}  // namespace yoke::cli

YOKE_PLUGIN(yoke::cli::pad_command(), yoke::cli::unpad_command())
