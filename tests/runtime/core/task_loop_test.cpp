// A block's spins, on a machine whose clock jumps, with no feeder at all.
#include "yoke/detail/task_loop.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>

namespace yoke::detail {
namespace {

struct ToyMachine {
  std::uint64_t* clock;
  const std::function<void()>& each_pause;

  static bool leads() { return true; }
  static bool all(bool vote) { return vote; }
  static Ticket broadcast(Ticket ticket) { return ticket; }
  static Word load(const Word* word) { return *word; }
  static Word load_acquire(const Word* word) { return *word; }
  static void store_release(Word* word, Word value) { *word = value; }
  static Word fetch_add(Word* word, Word amount) { return (*word += amount) - amount; }
  [[nodiscard]] std::uint64_t nanoseconds() const { return *clock; }
  static void step(const char* /*name*/) {}
  void pause() const {
    *clock += 100'000'000;
    each_pause();
  }
};

class LoneBlock : public testing::Test {
 protected:
  LoneBlock() {
    mailbox->end = Mailbox::open;
    args.mailbox = mailbox.get();
    args.tickets = &tickets;
    args.served = &served;
    args.wait_ns = &waited;
    args.resident = true;
  }

  /// The tasks that the block runs before it leaves.
  std::vector<std::uint64_t> run(const std::function<void()>& each_pause) {
    std::vector<std::uint64_t> tasks;
    TaskLoop<ToyMachine>(args, {&clock, each_pause}).run([&](Ticket ticket) {
      tasks.push_back(ticket.task);
    });
    return tasks;
  }
  [[nodiscard]] GaveUp gave_up() const { return static_cast<GaveUp>(mailbox->gave_up); }

  std::unique_ptr<Mailbox> mailbox = std::make_unique<Mailbox>();
  LaunchArgs args{};
  Word tickets = 0;
  Word served = 0;
  Word waited = 0;
  std::uint64_t clock = 0;
};

TEST_F(LoneBlock, GivesUpWhenTheHeartbeatStops) {
  EXPECT_TRUE(run([] {}).empty());
  EXPECT_EQ(gave_up(), GaveUp::no_heartbeat);
}

TEST_F(LoneBlock, WaitsAnHourWhileTheHeartBeats) {
  const auto tasks = run([&] {
    ++mailbox->heartbeat;
    if (clock < 3'600'000'000'000) return;
    mailbox->orders[0] = Mailbox::order_for(0, 77);
    mailbox->end = 1;
  });
  EXPECT_EQ(tasks, std::vector<std::uint64_t>{77});
  EXPECT_EQ(gave_up(), GaveUp::no);
  EXPECT_EQ(mailbox->done[0], 1);
}

TEST_F(LoneBlock, LeavesWhenAborted) {
  EXPECT_TRUE(run([&] { mailbox->abort = 1; }).empty());
  EXPECT_EQ(gave_up(), GaveUp::aborted);
}

TEST_F(LoneBlock, BusyBlocksSeeAnAbortSoonButNotAllAtOnce) {
  constexpr std::uint64_t task_ns = 100'000;
  args.resident = false;
  args.lease = {0, 1'000'000};
  mailbox->abort = 1;
  std::map<std::uint64_t, int> blocks_leaving_at;
  for (Word first = 0; first < 2000; ++first) {
    tickets = first;
    clock = 0;
    TaskLoop<ToyMachine>(args, {&clock, [] {}}).run([&](Ticket) { clock += task_ns; });
    EXPECT_LE(clock, 17'000'000);
    EXPECT_LE(++blocks_leaving_at[clock], 20);
  }
  EXPECT_EQ(gave_up(), GaveUp::aborted);
}

TEST_F(LoneBlock, IgnoresTheOrderOfTheLapBefore) {
  // Past 2^16 laps too, where the lap wraps round.
  for (const std::uint64_t lap : {1, 65535, 65536}) {
    tickets = served = lap * Mailbox::capacity;
    mailbox->orders[0] = Mailbox::order_for(tickets - Mailbox::capacity, 5);
    mailbox->end = Mailbox::open;
    const std::uint64_t ticket = tickets;
    EXPECT_EQ(run([&] {
                mailbox->orders[0] = Mailbox::order_for(ticket, 6);
                mailbox->orders[1] = Mailbox::order_for(ticket + 1 - Mailbox::capacity, 7);
                mailbox->end = ticket + 1;
              }),
              std::vector<std::uint64_t>{6});
  }
}

}  // namespace
}  // namespace yoke::detail
