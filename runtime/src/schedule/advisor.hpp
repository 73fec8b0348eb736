// Policy::automatic's memory: which sides have been fastest for each kind and size of job.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "schedule/partitioner.hpp"

namespace yoke::detail {

enum class Sides : std::uint8_t { cpu, both, gpu };

/// Jobs are alike if they share a name, a variant, a kind of memory and a size within a factor
/// of 2.
struct JobKind {
  JobKind(const Plan& plan, Memory memory);
  auto operator<=>(const JobKind&) const = default;

  std::string name;
  std::string variant;
  Memory memory;
  int tasks_log2;
  std::uint64_t task_bytes;
};

/// When a run that starts on the CPU alone calls its GPUs in.
struct Standby {
  /// About what that costs. The CPU must have twice as long still to go.
  double join_seconds = 0;
  /// What the job should take, if that is known. The CPU must then also have fallen behind.
  std::optional<double> expected_seconds{};

  /// The CPU has `done` a share of the job after `elapsed`, and at that pace needs `seconds_left`.
  [[nodiscard]] bool calls_for_help(double elapsed, double done, double seconds_left) const;
};

struct Advice {
  Sides sides = Sides::cpu;
  /// For a job of which nothing is known yet, and for a long one on the CPU alone.
  std::optional<Standby> standby{};
  Rates rates{};
};

/// What a run was found to cost.
struct Outcome {
  Sides sides = Sides::cpu;
  double seconds = 0;
  Rates rates{};
};

class Advisor {
 public:
  /// `join_seconds` is about what it costs to bring the GPU in.
  Advice advise(const Plan& plan, Memory memory, bool staged, double join_seconds);
  void learn(const Plan& plan, Memory memory, const Outcome& outcome);

 private:
  /// The latest runs with one choice. Disturbances only ever slow a run down, so the fastest of a
  /// few speaks for them: an outlier changes nothing, and a lasting change soon shows.
  struct Trials {
    std::array<Outcome, 8> latest{};  ///< The newest first, with `seconds` for one task.
    std::size_t heeded = 0;           ///< How many of them.
    std::uint64_t count = 0;
    std::uint64_t last_tried = 0;
    std::uint64_t in_a_row = 0;  ///< How many runs the sides had had without a break, by then.
    bool outdated = false;       ///< The winner's time has changed since.

    [[nodiscard]] const Outcome& best() const;
  };

  struct Prospect {
    double tasks;
    double join_seconds;
    bool staged;
    bool in_place;
  };

  struct Record {
    std::array<Trials, 3> by_sides{};
    std::uint64_t runs = 0;
    double winning_seconds = 0;  ///< As of the last marked change.

    Trials& operator[](Sides sides) { return by_sides.at(static_cast<std::size_t>(sides)); }
    bool could_win(Sides sides, const Prospect& job);
    Sides choose(const Prospect& job);
    void note_winner(Sides winner, const Prospect& job);
  };

  std::mutex mutex_;
  std::map<JobKind, Record> records_;
};

}  // namespace yoke::detail
