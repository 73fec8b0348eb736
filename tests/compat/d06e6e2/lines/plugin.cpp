// Makes CountLines a command that streams, and runs under MPI:
// yoke --plugin liblines.so lines FILE... --format raw --dtype u8
#include <string>
#include <yoke/piecewise.hpp>

#include "lines.hpp"

namespace {

namespace plugin = yoke::plugin;

struct LineCount {
  std::uint64_t lines = 0;

  void merge(const LineCount& next) { lines += next.lines; }
};

class LinesCommand {
 public:
  explicit LinesCommand(plugin::Host& host) : host_(host) {
    if (host.layout(0).dtype != yoke::DType::u8) throw yoke::InvalidArgument("lines takes u8");
  }

  yoke::WorkloadRef fresh(yoke::View piece) {
    workload_ = {.text = piece.bytes()};
    return workload_;
  }

  [[nodiscard]] LineCount partial() const { return {workload_.lines}; }

  static plugin::Result result(const LineCount& whole) {
    return {.text = std::to_string(whole.lines) + " lines", .fields = {{"lines", whole.lines}}};
  }

  std::string mismatch(const LineCount& whole) {
    std::uint64_t expected = 0;
    host_.for_each_piece([&](yoke::View piece) {
      for (const std::uint8_t byte : piece.as<std::uint8_t>()) expected += byte == '\n' ? 1 : 0;
    });
    return whole.lines == expected ? "" : "the count should be " + std::to_string(expected);
  }

 private:
  plugin::Host& host_;
  CountLines workload_;
};

plugin::Command lines_command() {
  return plugin::piecewise<LinesCommand>(
      {.name = "lines", .summary = "Count the newlines", .inputs = {{.dtype = yoke::DType::u8}}});
}

}  // namespace

YOKE_PLUGIN(lines_command())
