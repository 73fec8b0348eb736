// Clocks that are read through other functions: `watched_sites NAME [DEPTH]`.
#include <sys/time.h>

#include <chrono>
#include <map>
#include <string>

#include "fake_work.hpp"

namespace {

volatile long sum;

[[gnu::noinline]] long get_time() {
  timeval time{};
  gettimeofday(&time, nullptr);  // the helper
  return time.tv_usec;
}

void lap() { sum = get_time() + 1; }  // the outer helper

void helper(int /*depth*/) {
  sum = get_time();  // the start
  fake::launch(60);
  sum = get_time();  // a minute early
  fake::sync();
  lap();  // a right lap
  fake::launch(3600);
  lap();  // an hour early
  fake::sync();
}

[[gnu::noinline]] void bench(bool syncs) {
  const auto start = std::chrono::steady_clock::now();  // the bench's start
  fake::launch();
  if (syncs) fake::sync();
  sum = (std::chrono::steady_clock::now() - start).count();  // the bench's stop
  fake::sync();
}

void benches(int /*depth*/) {
  bench(false);  // the first wrong bench
  bench(true);
  bench(false);  // the second wrong bench
  bench(true);
  sum = 0;
}

/// Reads the clock from 2 to the `depth` stacks.
[[gnu::noinline]] void descend(int depth) {
  if (depth == 0) {
    sum = get_time();  // the leaf
    return;
  }
  descend(depth - 1);
  sum = 0;
  descend(depth - 1);
  sum = 1;
}

void recursion(int depth) {
  descend(depth);
  sum = get_time();  // after the recursion
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(int)> programs{
      {"helper", helper}, {"benches", benches}, {"recursion", recursion}};
  programs.at(argv[1])(argc > 2 ? std::stoi(argv[2]) : 0);
}
