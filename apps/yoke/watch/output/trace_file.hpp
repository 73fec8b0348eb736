// `yoke watch --trace`: Chrome trace JSON, with a row for each thread and each stream.
#pragma once

#include <string>

#include "io/write/output_file.hpp"
#include "watch/analysis/listener.hpp"
#include "watch/output/sites.hpp"
#include "watch/output/spool.hpp"

namespace yoke::watch {

class TraceFile final : public Listener {
 public:
  /// Throws InvalidArgument if the path cannot be written.
  explicit TraceFile(const std::string& path) : file_(path) {}

  void marked(const JudgedMark& mark) override { steps_.push({mark.event, mark.verdict}); }
  void sent(const Event& work, std::size_t stream) override {
    steps_.push({.event = work, .stream = stream});
  }
  void waited(const Event& wait, Order::Waited how) override {
    steps_.push({.event = wait, .waited = how});
  }
  void passed(const Event& event) override;

  void write(const Places& places, const Sites& sites, bool blind);

  struct Step {
    Event event;
    Verdict verdict{};
    std::size_t stream = 0;
    Order::Waited waited{};
  };

 private:
  io::OutputFile file_;
  Spool<Step> steps_;
};

}  // namespace yoke::watch
