// One thread waits for some work, and another then makes a mark: `watched_order NAME`. The atomic
// flags only fix who goes first. The probe cannot see them.
#include <gem5/m5ops.h>
#include <threads.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <fstream>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "fake_work.hpp"

namespace {

std::mutex mutex;
std::condition_variable changed;
bool done;
std::atomic<bool> go;

void spin_until_go() {
  while (!go) std::this_thread::yield();
}

void mark() { m5_dump_stats(0, 0); }

void set_done() {
  const std::scoped_lock lock(mutex);
  done = true;
}

/// A worker that waits for `go` gets the mutex only once this thread waits.
void wait_for_done(bool timed = false) {
  std::unique_lock lock(mutex);
  go = true;
  while (!done) {
    timed ? static_cast<void>(changed.wait_for(lock, std::chrono::minutes(1))) : changed.wait(lock);
  }
}

template <bool timed>
void condition() {
  const std::jthread worker([] {
    spin_until_go();
    fake::sync();
    set_done();
    changed.notify_one();
  });
  wait_for_done(timed);
  mark();
}

template <bool notifies_under_lock>
void true_condition() {
  const std::jthread worker([] {
    fake::sync();
    std::unique_lock lock(mutex);
    done = true;
    if (!notifies_under_lock) lock.unlock();
    changed.notify_all();
    lock = {};
    go = true;
  });
  spin_until_go();
  wait_for_done();
  mark();
}

/// A wait times out, and then finds the condition true before anyone has notified.
void notify_is_late() {
  const std::jthread worker([] {
    spin_until_go();
    fake::sync();
    set_done();
  });
  std::unique_lock lock(mutex);
  for (go = true; !done;) changed.wait_for(lock, std::chrono::milliseconds(1));
  mark();
}

void notify_before_sync() {
  std::atomic<bool> synced{false};
  const std::jthread worker([&] {
    spin_until_go();
    set_done();
    changed.notify_one();
    fake::sync();
    synced = true;
  });
  wait_for_done();
  while (!synced) std::this_thread::yield();
  mark();
}

void plain_mutex() {
  const std::jthread worker([] {
    fake::sync();
    set_done();
    go = true;
  });
  spin_until_go();
  set_done();
  mark();
}

bool main_thread_sleeps() {
  std::string id;
  std::string name;
  char state = 0;
  std::ifstream("/proc/self/stat") >> id >> name >> state;
  return state == 'S';
}

template <bool ready>
void future() {
  std::promise<void> promise;
  std::future<void> result = promise.get_future();
  const std::jthread worker([&] {
    fake::sync();
    if (!ready) spin_until_go();
    while (!ready && !main_thread_sleeps()) std::this_thread::yield();
    promise.set_value();
    go = true;
  });
  ready ? spin_until_go() : go.store(true);
  result.get();
  mark();
}

void async() {
  std::async(std::launch::async, fake::sync).get();
  mark();
}

void c11_join() {
  thrd_t worker{};
  int result = 0;
  static_cast<void>(thrd_create(&worker, [](void*) { return fake::sync(), 7; }, nullptr));
  if (thrd_join(worker, &result) == thrd_success && result == 7) mark();
}

void c11_condition() {
  mtx_t lock;
  cnd_t signal;
  static_cast<void>(mtx_init(&lock, mtx_plain) + cnd_init(&signal) + mtx_lock(&lock));
  const std::jthread worker([&] {
    fake::sync();
    static_cast<void>(mtx_lock(&lock));
    done = true;
    static_cast<void>(cnd_signal(&signal));
    static_cast<void>(mtx_unlock(&lock));
  });
  while (!done) static_cast<void>(cnd_wait(&signal, &lock));
  mark();
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)()> programs{{"condition", condition<false>},
                                                   {"timed_condition", condition<true>},
                                                   {"true_condition", true_condition<false>},
                                                   {"true_under_lock", true_condition<true>},
                                                   {"notify_is_late", notify_is_late},
                                                   {"notify_before_sync", notify_before_sync},
                                                   {"plain_mutex", plain_mutex},
                                                   {"future", future<false>},
                                                   {"ready_future", future<true>},
                                                   {"async", async},
                                                   {"c11_join", c11_join},
                                                   {"c11_condition", c11_condition}};
  fake::launch();
  programs.at(argv[1])();
}
