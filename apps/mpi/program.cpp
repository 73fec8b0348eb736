// yoke-mpi from its command line to its reply. Only the root replies, or reports a failure.
#include "yoke/program.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <sstream>
#include <utility>

#include "framework/options/paths.hpp"
#include "framework/run/outcome.hpp"
#include "framework/run/recorders.hpp"
#include "framework/run/run_command.hpp"
#include "mpi/job.hpp"
#include "mpi/packet.hpp"
#include "mpi/rank_stats.hpp"
#include "mpi/request.hpp"
#include "mpi/resources.hpp"

namespace yoke::mpi {
namespace {

class Session {
 public:
  Session(World& world, Request request) : world_(world), request_(std::move(request)) {
    bind_to_own_cores(world_);
    request_.options.runtime.devices = own_devices(world_, options_.runtime.devices);
    world_.together([this] { open(); });
    require_one_job();
  }

  cli::Reply run() {
    job_->prepare(*rank_);
    for (unsigned rep = 0; rep < options_.warmup; ++rep) repetition();
    for (unsigned rep = 0; rep < options_.reps; ++rep) {
      summaries_.push_back(repetition());
      if (!options_.stats.empty()) dump_stats(rep);
      on_root([this] { verify(); });
    }
    cli::Reply reply;
    on_root([&] { reply = conclude(); });
    return reply;
  }

 private:
  void on_root(const std::function<void()>& step) {
    world_.together([&] {
      if (world_.is_root()) step();
    });
  }

  void open() {
    if (world_.is_root() && !options_.output.empty()) result_file_.emplace(options_.output);
    if (world_.is_root() && !options_.stats.empty()) stats_file_.emplace(options_.stats);
    source_ = cli::open_sources(request_.command, options_.data).front();
    job_ = make_job(request_.command.name, request_.arguments, source_.layout, options_.task_size);
    rank_ = std::make_unique<Rank>(world_, options_, source_, request_.shard_size);
  }

  // Ranks may differ in how they work, but a path can lead to another file on another machine.
  void require_one_job() {
    const auto require_same = [this](const std::string& own, const std::string& complaint) {
      const std::string roots = world_.exchange(own).front();
      world_.together([&] {
        if (own != roots) throw InvalidArgument(complaint);
      });
    };
    std::string input = pack(source_.layout.dtype);
    for (const io::InputFile& file : source_.files) input += pack(file.layout().size());
    require_same(input, "its input, " + source_.text() + ", differs from that of rank 0");
    require_same(pack(request_.command.name, job_->definition(), rank_->shard_size(),
                      options_.warmup, options_.reps, options_.stats.empty()),
                 "its command line asks for another job than that of rank 0");
  }

  Summary repetition() {
    stats_.observer().reset();
    const Clock::time_point start = Clock::now();
    RankSummary own{.host = world_.host(), .report = {.policy = options_.run.policy}};
    rank_->pass(request_.command.name, [&](Shard shard) {
      if (!options_.stats.empty()) shard.run.observers.push_back(&stats_.observer());
      own.add(job_->run(rank_->runtime(), shard));
    });
    job_->join(world_);
    const std::chrono::duration<double> time = Clock::now() - start;
    return Summary::gather(world_, own, time.count());
  }

  void dump_stats(unsigned rep) {
    StatsDump dump = stats_.gather(world_, summaries_.back());
    dump.workload = request_.command.name;
    dump.repetition = rep;
    on_root([&] {
      std::ostringstream text;
      cli::sink_for(options_.stats, text)(dump);
      stats_file_.value().write(text.view());
    });
  }

  void verify() {
    const std::string mismatch = options_.verify ? job_->mismatch(rank_->whole()) : "";
    if (!mismatch.empty()) throw Error("the result is wrong: " + mismatch);
  }

  cli::Reply conclude() {
    std::ranges::sort(summaries_, {}, [](const Summary& each) { return each.total.seconds; });
    cli::Outcome outcome{.command = request_.command.name,
                         .inputs = {source_.text()},
                         .memory = cli::streamed,
                         .reports = {},
                         .verified = options_.verify,
                         .result = job_->result()};
    for (const Summary& summary : summaries_) outcome.reports.push_back(summary.total);
    const Summary& typical = summaries_[summaries_.size() / 2];
    cli::Json json = cli::as_json(outcome);
    json["ranks"] = typical.json();
    std::string text =
        options_.json ? cli::json_line(json) : cli::for_people(outcome) + typical.table();

    cli::check_interrupt(options_.run);
    if (stats_file_) stats_file_->commit();
    if (result_file_) cli::write_result(*result_file_, outcome.result);
    if (cli::writes_to_stdout(request_.arguments)) return {.err = std::move(text)};
    return {.out = std::move(text)};
  }

  World& world_;
  Request request_;
  const cli::CommonOptions& options_ = request_.options;
  std::optional<io::ResultFile> result_file_;
  std::optional<io::OutputFile> stats_file_;
  cli::Source source_;
  std::unique_ptr<Job> job_;
  std::unique_ptr<Rank> rank_;
  RankStats stats_;
  std::vector<Summary> summaries_;
};

}  // namespace
}  // namespace yoke::mpi

namespace yoke::cli {

Reply run_program(const Words& words, const std::stop_token& stop) {
  mpi::World world;
  try {
    mpi::Request request;
    world.together([&] { request = mpi::read_request(words, stop); });
    if (!request.help.empty()) return {world.is_root() ? request.help : ""};
    return mpi::Session(world, std::move(request)).run();
  } catch (const std::exception& error) {
    if (!world.failed_together()) world.abort(error.what());
    if (world.is_root()) throw;
    // Were another rank to exit with a failure, the launcher might kill the root before it spoke.
    return {};
  }
}

}  // namespace yoke::cli
