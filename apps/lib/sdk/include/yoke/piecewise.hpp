// A command whose result is merged from those of pieces of its input. Such a command takes any
// number of files, streams those that are too large to load, and runs under yoke-mpi.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "yoke/partial.hpp"
#include "yoke/plugin.hpp"

namespace yoke::detail {

template <Partial P, class Work>
Partials<P> run_pieces(plugin::Host& host, const std::string& label, bool for_all, Work work) {
  Partials<P> kept;
  host.run_pass(
      {.label = label,
       .for_all = for_all,
       .work = [&](std::uint64_t index, View piece,
                   const RunOptions& run) { kept.add(index, work(piece, run)); },
       .give = [&] { return serialize(std::exchange(kept, {})); },
       .take = [&](std::string_view bytes) { kept.merge(deserialize<Partials<P>>(bytes)); }});
  return kept;
}

}  // namespace yoke::detail

namespace yoke::plugin {

/// A pass over the input, for a constructor that must know something of all the data first.
/// `work(piece, options)` runs on host.runtime() with those options, and returns a Partial.
/// Under yoke-mpi the ranks share the pieces out, and each gets the merged result.
template <class Work, Partial P = std::invoke_result_t<Work&, View, const RunOptions&>>
P pass(Host& host, const std::string& label, Work work) {
  return detail::run_pieces<P>(host, label, true, std::move(work)).whole();
}

/// What stands in for an Instance.
template <class T>
concept Piecewise = requires(Host& host, T& command, View piece) {
  // Reads the options, and throws InvalidArgument for a bad one.
  T(host);
  // The workload for one piece, which it takes only as Plan::input: the data may be null.
  { command.fresh(piece) } -> std::convertible_to<WorkloadRef>;
  // The result of the latest piece.
  { command.partial() } -> Partial;
  // These two are given that of the whole input, which lasts until the next run.
  { command.result(command.partial()) } -> std::same_as<Result>;
  { command.mismatch(command.partial()) } -> std::same_as<std::string>;
};

}  // namespace yoke::plugin

namespace yoke::detail {

template <plugin::Piecewise T>
class PiecewiseInstance final : public plugin::Instance {
 public:
  explicit PiecewiseInstance(plugin::Host& host) : host_(host), command_(host) {
    if (!host.shares_pieces()) input_ = host.read(0);
  }

  WorkloadRef fresh() override {
    whole_.reset();
    return command_.fresh(input_);
  }

  void run_in_pieces(const std::string& label, const RunPiece& run_piece) override {
    whole_.reset();
    pieces_ = run_pieces<P>(host_, label, false, [&](View piece, const RunOptions& run) {
      run_piece(command_.fresh(piece), run);
      return command_.partial();
    });
  }

  plugin::Result result() override { return command_.result(whole()); }
  std::string mismatch() override { return command_.mismatch(whole()); }

 private:
  using P = decltype(std::declval<T&>().partial());

  const P& whole() {
    if (whole_) return *whole_;
    return whole_.emplace(host_.shares_pieces() ? std::exchange(pieces_, {}).whole()
                                                : command_.partial());
  }

  plugin::Host& host_;
  T command_;
  View input_;
  Partials<P> pieces_;
  std::optional<P> whole_;
};

}  // namespace yoke::detail

namespace yoke::plugin {

/// Completes a Command that has no `prepare`, and at most one input.
template <Piecewise T>
Command piecewise(Command command) {
  if (command.inputs.empty()) command.inputs.emplace_back();
  Input& input = command.inputs.front();
  input.pooled = true;
  if (!input.streamable) input.streamable = [](const Arguments&) { return true; };
  if (input.selective) {
    command.options.insert(
        command.options.end(),
        {{.name = "--weights",
          .help = "A weight for each sample, or for each row of a table",
          .values = "FILE|COLUMN",
          .file = FileUse::read},
         {.name = "--mask",
          .help = "Only the samples where this is not 0",
          .values = "FILE|COLUMN",
          .file = FileUse::read},
         {"--per", "A result for each", "", "", {"channel", "page", "row", "column"}}});
  }
  command.prepare = [](Host& host) { return std::make_unique<detail::PiecewiseInstance<T>>(host); };
  command.is_piecewise = true;
  return command;
}

}  // namespace yoke::plugin
