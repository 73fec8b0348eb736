#include "mpi/run_on_ranks.hpp"

#include <chrono>
#include <optional>
#include <sstream>
#include <utility>

#include "mpi/rank_stats.hpp"
#include "mpi/resources.hpp"
#include "mpi/sharded_host.hpp"
#include "sdk/run/recorders.hpp"
#include "sdk/run/run_command.hpp"

namespace yoke::mpi {
namespace {

/// One rank's part in a command.
class Rank {
 public:
  Rank(World& world, const plugin::Command& command, const plugin::Arguments& arguments,
       const cli::CommonOptions& options)
      : world_(world), command_(command), options_(options) {
    std::unique_ptr<ShardedHost> host;
    world.together([&] {
      if (world.is_root()) output_ = std::make_unique<cli::Output>(command, arguments, options);
      if (world.is_root() && !options.stats.empty()) stats_file_.emplace(options.stats);
      runtime_ = std::make_unique<Runtime>(options.runtime);
      host = std::make_unique<ShardedHost>(world, command, arguments, options, *runtime_);
      if (world.is_root()) host->log_notes();
      cli::start_gpus_if_wanted(*runtime_, options);
    });
    host_ = host.get();
    require_one_job();
    world.together([&] { prepared_ = std::make_unique<cli::Prepared>(command, std::move(host)); });
  }

  cli::Reply run() {
    // With no stop token: a rank must not leave alone, and a cancelled run ends them all.
    const auto timings = charts::repeat({options_.warmup, options_.reps}, [&](bool timed) {
      Summary summary = repetition();
      if (!timed) return summary;
      if (!options_.stats.empty()) dump_stats(summary);
      on_root([&] {
        if (options_.verify) prepared_->verify();
      });
      return summary;
    });
    on_root([&] { conclude(timings); });
    return {};
  }

 private:
  void on_root(const std::function<void()>& step) {
    host_->set_alone(true);
    world_.together([&] {
      if (world_.is_root()) step();
    });
    host_->set_alone(false);
  }

  // Ranks may have different threads and policies, but must have the same job and input. The
  // input's sizes are compared too, since one path can lead to different files on different
  // machines.
  void require_one_job() {
    const cli::CommandInput& source = host_->sources().front();
    std::string input = pack(source.layout.dtype);
    for (const auto& file : source.files.value().files()) input += pack(file.layout.size());
    world_.require_same(input, "its input, " + source.text() + ", differs from that of rank 0");
    std::string job = pack(command_.name, host_->shard_size(), options_.warmup, options_.reps,
                           options_.stats.empty());
    for (const plugin::Option& option : command_.options) {
      job += pack(cli::as_typed(option, host_->arguments()));
    }
    world_.require_same(job, "its command line asks for another job than that of rank 0");
  }

  Summary repetition() {
    stats_.observer().reset();
    const Clock::time_point start = Clock::now();
    RankSummary own{.host = world_.host(), .report = {.policy = options_.run.policy}};
    world_.together([&] {
      prepared_->instance().run_in_pieces(command_.name,
                                          [&](const WorkloadRef& workload, RunOptions run) {
                                            if (!options_.stats.empty())
                                              run.observers.push_back(&stats_.observer());
                                            own.add(runtime_->run(workload, run));
                                          });
    });
    const std::chrono::duration<double> time = Clock::now() - start;
    return Summary::gather(world_, own, time.count());
  }

  void dump_stats(const Summary& summary) {
    StatsDump dump = stats_.gather(world_, summary);
    dump.workload = command_.name;
    dump.repetition = dumps_++;
    on_root([&] {
      std::ostringstream text;
      cli::sink_for(options_.stats, text)(dump);
      stats_file_.value().write(text.view());
    });
  }

  void conclude(const charts::Timings<Summary>& timings) {
    const auto& [seconds, typical] = timings;
    cli::Outcome outcome = output_->outcome(command_.name, *prepared_, {seconds, typical.total});
    outcome.more_text = typical.table();
    outcome.more_json["ranks"] = typical.json();
    output_->conclude(outcome,
                      stats_file_ ? std::vector{&*stats_file_} : std::vector<io::OutputFile*>{});
  }

  World& world_;
  const plugin::Command& command_;
  const cli::CommonOptions& options_;
  std::unique_ptr<cli::Output> output_;  ///< These two are the root's alone.
  std::optional<io::OutputFile> stats_file_;
  std::unique_ptr<Runtime> runtime_;
  std::unique_ptr<cli::Prepared> prepared_;
  ShardedHost* host_ = nullptr;  ///< It belongs to prepared_.
  RankStats stats_;
  unsigned dumps_ = 0;
};

}  // namespace

cli::Reply run_on_ranks(World& world, const plugin::Command& command,
                        const plugin::Arguments& arguments, cli::CommonOptions options) {
  bind_to_own_cores(world);
  options.runtime.devices = own_devices(world, options.runtime.devices);
  options.stream = true;
  return Rank(world, command, arguments, options).run();
}

}  // namespace yoke::mpi
