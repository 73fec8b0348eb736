#include "device/gpu.hpp"

#include "base/cores.hpp"

namespace yoke::detail {

Gpu::Gpu(unsigned index, std::function<std::unique_ptr<Device>()> open)
    : index_(index), start_([this, open = std::move(open)] {
        try {
          device_ = open();
          state_ = State::working;
        } catch (const std::exception& error) {
          mark_broken(error.what());
        }
      }) {}

void Gpu::start() {
  std::call_once(start_posted_, [this] { driver_.post([this] { start_.run(); }); });
}

bool Gpu::await_start() {
  if (!start_.over()) {
    start_.run();
    start_.wait();
  }
  return working();
}

void Gpu::mark_broken(std::string reason) {
  const std::scoped_lock lock(reason_mutex_);
  reason_ = std::move(reason);
  state_ = State::broken;
}

std::string Gpu::why_broken() {
  const std::scoped_lock lock(reason_mutex_);
  return reason_;
}

Mailbox& Gpu::mailbox() {
  mailbox_.pin(device_->pins());
  return *static_cast<Mailbox*>(mailbox_.data());
}

void Gpu::take_turn(std::shared_ptr<WorkItem> item) {
  driver_.post([this, item = std::move(item)] {
    await_start();
    hurry();
    const std::scoped_lock turn(turn_);
    hold(*item);
  });
}

bool Gpu::take_turn_here(WorkItem& item) {
  await_start();
  const std::unique_lock turn(turn_, std::try_to_lock);
  if (turn) hold(item);
  return turn.owns_lock();
}

void Gpu::hold(WorkItem& item) {
  holder_ = &item;
  item.run();
  holder_ = nullptr;
}

void Gpu::accompany(std::shared_ptr<WorkItem> item) {
  companion_.post([this, item = std::move(item)] {
    hurry();
    item->run();
  });
}

// An emulated GPU may be running in gem5, whose syscall emulation does not survive the request.
void Gpu::hurry() const {
  if (working() && device_->info().id >= 0) ask_for_short_time_slices();
}

}  // namespace yoke::detail
