// tq: the CPU produces tasks, and the GPU consumes them.
#include <algorithm>
#include <random>

#include "chai/benchmark.hpp"
#include "chai/number_file.hpp"
#include "yoke/algorithm.hpp"
#include "yoke/pipeline.hpp"

namespace yoke::chai {
namespace {

constexpr std::uint64_t pattern_size = 512;

struct Task {
  std::uint32_t id, turns;
};

struct Produce {
  std::uint64_t first;
  std::uint32_t heavy_turns;

  YOKE_HD void operator()(std::uint64_t i, Tile<const std::uint8_t> heavy, Tile<Task> tasks) const {
    tasks[i] = {static_cast<std::uint32_t>(first + i),
                heavy[(first + i) % pattern_size] != 0 ? heavy_turns : 1};
  }
};

struct Consume {
  std::uint32_t step;

  YOKE_HD void operator()(std::uint64_t i, Range own, Tile<const Task> tasks,
                          Tile<const std::uint32_t> queued, Tile<std::uint32_t> values) const {
    const Task task = tasks[i];
    for (std::uint64_t x = own.begin; x < own.end; ++x) {
      std::uint32_t value = queued(i, x);
      for (std::uint32_t turn = 0; turn < task.turns; ++turn) {
        value += step;
        asm volatile("" : "+r"(value));  // Or the turns become one multiplication.
      }
      values(i, x) = value + task.id;
    }
  }
};

class TaskQueue final : public plugin::Instance {
 public:
  explicit TaskQueue(Setting& setting)
      : setting_(setting),
        tasks_(setting.flags.whole("-s", {0, 1U << 31})),
        batch_(setting.flags.whole("-q", {1, 1 << 24})),
        width_(static_cast<std::uint32_t>(setting.flags.whole("-i", {1, 1024}))),
        turns_(static_cast<std::uint32_t>(setting.flags.whole("-n", {0, 1 << 20}))),
        heavy_(setting.allocate<std::uint8_t>(pattern_size)),
        values_(setting.allocate<std::uint32_t>({tasks_, width_})),
        queue_(setting.runtime, batch_),
        queued_values_(setting.runtime, {std::min(batch_, tasks_), width_}) {
    const std::uint64_t row = setting.flags.whole("-k", {0, 1U << 31});
    if (!setting.has_input()) {
      std::ranges::fill(heavy_.first(pattern_size / 4), 1);
      if (row != 0) std::ranges::shuffle(heavy_, std::mt19937_64(row));
      return;
    }
    NumberFile file(setting.flags.text("-f"));
    for (std::uint64_t each = 0; each <= row; ++each) {
      file.begin_line(pattern_size, "a pattern");
      for (std::uint8_t& entry : heavy_)
        entry = static_cast<std::uint8_t>(file.whole("an entry", 0, 1));
    }
  }

  WorkloadRef fresh() override {
    std::ranges::fill(values_, 0);
    const auto produce = [this](const Batch& batch) {
      batch.run(loop(Grid(Range{0, batch.items().size()}),
                     uses(read_all(heavy_), overwrite(batch.output(queue_))),
                     Produce{batch.items().begin, turns_}));
      std::ranges::copy(values_of(batch), batch.output(queued_values_).edit().begin());
    };
    const auto consume = [this](const Batch& batch) {
      const std::uint64_t count = batch.items().size();
      batch.run(loop(Grid{{0, count}, {0, width_}},
                     uses(read_all(batch.input(queue_)), read(batch.input(queued_values_)),
                          overwrite(values_of(batch), {count, width_})),
                     Consume{width_},
                     {.task_size = setting_.as_in_chai(std::uint64_t{1}).value_or(0)}));
    };
    return pipeline(
        tasks_, batch_,
        {{produce, setting_.as_in_chai(Side::cpu)}, {consume, setting_.as_in_chai(Side::gpu)}},
        "tq");
  }

  plugin::Result result() override {
    return {.array = values_, .shape = plugin::Shape{tasks_, width_}};
  }

  std::string mismatch() override {
    for (std::uint32_t task = 0; task < tasks_; ++task) {
      const std::vector expected(width_,
                                 width_ * (heavy_[task % pattern_size] != 0 ? turns_ : 1) + task);
      const std::string found =
          plugin::difference(values_.subspan(std::uint64_t{task} * width_, width_), expected);
      if (!found.empty()) return "in task " + std::to_string(task) + ", " + found;
    }
    return {};
  }

 private:
  [[nodiscard]] std::span<std::uint32_t> values_of(const Batch& batch) const {
    return values_.subspan(batch.items().begin * width_, batch.items().size() * width_);
  }

  const Setting& setting_;
  std::uint64_t tasks_, batch_;
  std::uint32_t width_, turns_;
  std::span<std::uint8_t> heavy_;
  std::span<std::uint32_t> values_;
  Pipe<Task> queue_;
  Pipe<std::uint32_t> queued_values_;
};

}  // namespace

Benchmark tq() {
  return {
      "tq",
      "A task queue, of light and heavy tasks",
      {"64", "320", "1", "2", "10"},
      Sharing::placed,
      {{"-f", "Rows that say which tasks are heavy", "FILE", "input/patternsNP100NB512FB25.txt"},
       {"-k", "The row, from 0", "N", "1"},
       {"-s", "Tasks", "N", "3200"},
       {"-q", "Tasks in a queue", "N", "320"},
       {"-n", "Turns of a heavy task", "N", "50"},
       {"-i"}},
      make<TaskQueue>};
}

}  // namespace yoke::chai
