// The two ways to get leases to a GPU and to learn that they are done.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <optional>

#include "device/device.hpp"
#include "yoke/observer.hpp"

namespace yoke::detail {

/// A lease on its way through a feeder.
struct PendingLease {
  Range tasks;
  const char* input = nullptr;  ///< Where the GPU finds the first task's input.
  Clock::time_point claimed;
};

/// The host's end of a Mailbox.
class HostMailbox {
 public:
  /// No kernel may be using the mailbox.
  explicit HostMailbox(Mailbox& mailbox);

  [[nodiscard]] Mailbox& mailbox() const { return mailbox_; }

  // Relaxed: these two words carry no data.
  void beat() { word(mailbox_.heartbeat).store(++beats_, std::memory_order_relaxed); }
  void abort() { word(mailbox_.abort).store(1, std::memory_order_relaxed); }

  /// Throws GpuError if a block has left work undone.
  void check() const;

  static std::atomic_ref<Word> word(Word& word) { return std::atomic_ref(word); }

 private:
  Mailbox& mailbox_;
  Word beats_ = 0;
};

/// Leases come back in the order in which they were sent. No call blocks.
class Channel {
 public:
  virtual ~Channel() = default;

  virtual bool has_room() = 0;
  void send(const PendingLease& lease) {
    dispatch(lease);
    in_flight_.push_back(lease);
  }
  /// Nothing more will be sent.
  virtual void close() = 0;
  /// The oldest lease, if it is done.
  std::optional<PendingLease> receive();
  [[nodiscard]] std::size_t in_flight() const { return in_flight_.size(); }
  /// Those in the leases behind the oldest, which may be all but done.
  [[nodiscard]] std::uint64_t queued_tasks() const;

 private:
  virtual void dispatch(const PendingLease& lease) = 0;
  virtual bool is_done(const PendingLease& oldest) = 0;

  std::deque<PendingLease> in_flight_;
};

/// A finite launch for each lease.
class PerLeaseChannel final : public Channel {
 public:
  PerLeaseChannel(Session& session, HostMailbox& post, const Feed& feed)
      : session_(session), post_(post), feed_(feed) {}

  bool has_room() override { return in_flight() < lease_slots; }
  void close() override { session_.close(); }

 private:
  void dispatch(const PendingLease& lease) override;
  bool is_done(const PendingLease& oldest) override;

  Session& session_;
  HostMailbox& post_;
  Feed feed_;
  std::uint64_t sent_ = 0;
};

/// Orders for a kernel that is already running. It makes no CUDA call.
class ResidentChannel final : public Channel {
 public:
  static constexpr std::uint64_t max_lease = Mailbox::capacity / 4;

  /// Clears the rings, so make it before the launch.
  ResidentChannel(HostMailbox& post, std::uint64_t task_bytes, std::size_t window);

  bool has_room() override;
  void close() override;

 private:
  void dispatch(const PendingLease& lease) override;
  bool is_done(const PendingLease& oldest) override;

  Mailbox& mailbox_;
  std::uint64_t task_bytes_;
  std::size_t window_;
  std::uint64_t issued_ = 0;    ///< Tickets with an order.
  std::uint64_t finished_ = 0;  ///< Every ticket below this is done.
  std::uint64_t received_ = 0;  ///< The first ticket of the oldest lease.
};

}  // namespace yoke::detail
