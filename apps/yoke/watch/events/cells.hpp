// The shared memory through which every watched process sends its events. What was sent stays
// there if the sender crashes. It has no lock, so a sender that is stopped holds up no other.
//
// A sender takes cells from the free stack, fills them with a record, and pushes them all at once
// on the sent stack. The watcher takes that whole stack, and reads it from the bottom.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>

#include "watch/events/event.hpp"

namespace yoke::watch {

/// The environment variable that holds the path of the Cells.
constexpr const char* cells_variable = "YOKE_WATCH";

/// It starts a cell, and is followed by its two texts.
struct Record {
  static constexpr std::uint32_t longest_text = 4096;

  Event event;
  std::uint32_t name_size;
  std::uint32_t stack_size;
};

/// A cell's place among the Cells. 0 is none.
using CellId = std::uint16_t;

struct alignas(64) Cell {
  std::array<char, 248> bytes;
  /// The cell below it in its stack. Relaxed: the stack's top orders it.
  std::atomic<CellId> below;
};
static_assert(sizeof(Record) <= sizeof(Cell::bytes));

struct Cells {
  static constexpr std::size_t count = std::size_t{1} << 14;

  /// A stack's top cell, under a count of its changes. The count makes a change fail after any
  /// other, even if the same cell is on top again.
  using Top = std::uint64_t;

  pid_t watcher;
  /// Nothing more will be read, so no sender should wait for a cell.
  std::atomic<bool> closed;
  // A push releases what was done with its cells, and whoever takes them acquires that.
  alignas(64) std::atomic<Top> free;
  alignas(64) std::atomic<Top> sent;
  std::array<Cell, count> all;

  /// Any id is safe, since a program may write over them.
  Cell& operator[](CellId id) { return all[id % count]; }

  /// Pushes cells that are linked from `top` down to `bottom`. It calls `prepare` just before they
  /// go on, with no other push in between.
  template <class Prepare>
  void push(std::atomic<Top>& stack, CellId top, CellId bottom, Prepare prepare) {
    Top old = stack.load(std::memory_order_acquire);
    do {
      (*this)[bottom].below.store(static_cast<CellId>(old), std::memory_order_relaxed);
      prepare();
    } while (!stack.compare_exchange_weak(old, changed(old, top), std::memory_order_acq_rel));
  }

  /// None if all are in use.
  CellId take_free() {
    return take(free,
                [&](CellId top) { return (*this)[top].below.load(std::memory_order_relaxed); });
  }

  /// Gives the top of all that were sent.
  CellId take_sent() {
    return take(sent, [](CellId) { return CellId{}; });
  }

 private:
  static Top changed(Top old, CellId top) { return (old | CellId{0xFFFF}) + 1 + top; }

  template <class Rest>
  static CellId take(std::atomic<Top>& stack, Rest rest_below) {
    for (Top old = stack.load(std::memory_order_acquire);;) {
      const auto top = static_cast<CellId>(old);
      if (top == 0 || stack.compare_exchange_weak(old, changed(old, rest_below(top)),
                                                  std::memory_order_acquire)) {
        return top;
      }
    }
  }
};

}  // namespace yoke::watch
