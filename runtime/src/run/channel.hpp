// The two ways to get leases to a GPU and to learn that they are done.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <optional>

#include "device/device.hpp"
#include "transfer/staging.hpp"
#include "transfer/transfers.hpp"

namespace yoke::detail {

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

/// No call waits for the GPU.
class Channel {
 public:
  virtual ~Channel() = default;

  virtual bool has_room() = 0;
  virtual void send(const PendingLease& lease) = 0;
  /// Nothing more will be sent.
  virtual void close() = 0;
  /// A lease that is done: what it wrote is where it should be.
  virtual std::optional<PendingLease> receive() = 0;
  [[nodiscard]] virtual std::size_t in_flight() const = 0;
  /// Those that the GPU will get through unattended, behind the oldest lease.
  [[nodiscard]] virtual std::uint64_t queued_tasks() const = 0;
};

/// A finite launch for each lease.
class PerLeaseChannel final : public Channel {
 public:
  PerLeaseChannel(Session& session, Transfers& transfers, HostMailbox& mailbox,
                  const LaunchArgs& args)
      : session_(session), transfers_(transfers), mailbox_(mailbox), args_(args) {}

  bool has_room() override { return in_flight() < lease_slots; }
  void send(const PendingLease& lease) override;
  void close() override { session_.close(); }
  std::optional<PendingLease> receive() override;
  [[nodiscard]] std::size_t in_flight() const override { return launches_.size(); }
  [[nodiscard]] std::uint64_t queued_tasks() const override;

 private:
  struct InFlight {
    PendingLease lease;
    unsigned slot;
    bool copying_back = false;
    bool done = false;
  };

  bool advance(InFlight& launch);

  Session& session_;
  Transfers& transfers_;
  HostMailbox& mailbox_;
  LaunchArgs args_;
  std::vector<InFlight> launches_;  ///< The oldest first.
};

/// Orders for a kernel that is already running. It makes no CUDA call.
class PersistentChannel final : public Channel {
 public:
  static constexpr std::uint64_t max_lease = Mailbox::capacity / 4;

  /// Clears the rings, so make it before the launch. Every task must have been brought in to slot
  /// 0.
  PersistentChannel(HostMailbox& mailbox, Transfers& transfers, const JobData& data,
                    std::size_t window);

  bool has_room() override;
  void send(const PendingLease& lease) override;
  void close() override;
  std::optional<PendingLease> receive() override;
  [[nodiscard]] std::size_t in_flight() const override { return leases_.size(); }
  [[nodiscard]] std::uint64_t queued_tasks() const override;

 private:
  Mailbox& mailbox_;
  Transfers& transfers_;
  const JobData& data_;
  std::size_t window_;
  std::deque<PendingLease> leases_;
  std::uint64_t issued_ = 0;    ///< Tickets with an order.
  std::uint64_t finished_ = 0;  ///< Every ticket below this is done.
  std::uint64_t received_ = 0;  ///< The first ticket of the oldest lease.
};

}  // namespace yoke::detail
