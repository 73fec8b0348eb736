// One array of a job, and the bytes of it that some tasks touch.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/range_set.hpp"
#include "device/device.hpp"
#include "yoke/workload.hpp"

namespace yoke::detail {

/// An Access of a job, tied to its tasks. Its byte ranges count from `base`.
class Operand {
 public:
  Operand(unsigned index, Access::Detail use);

  /// Its place among the job's operands.
  [[nodiscard]] unsigned index() const { return index_; }
  [[nodiscard]] const Access::Detail& use() const { return use_; }
  [[nodiscard]] const Bytes& memory() const { return use_.memory; }
  [[nodiscard]] ArrayState* array() const { return use_.memory.array; }
  /// The start of its memory, or of the Array that this is a part of.
  [[nodiscard]] char* base() const { return base_; }
  /// Where element 0 is, if `base` stands at `placed`.
  [[nodiscard]] char* origin(char* placed) const;

  [[nodiscard]] bool whole() const { return use_.whole(); }
  [[nodiscard]] bool by_address() const { return use_.reach == Access::Reach::by_address; }
  [[nodiscard]] bool writes() const { return use_.writes(); }
  /// Whether a task's rows still depend on what they held before it ran.
  [[nodiscard]] bool needs_old_rows() const { return use_.mode != Access::Mode::overwrite; }
  /// Whether its bytes come from a reader, and not from memory.
  [[nodiscard]] bool streamed() const { return memory().size != 0 && memory().data == nullptr; }
  /// Another operand reads some of the same rows.
  void mark_aliased() { use_.mode = Access::Mode::update; }

  /// Throws InvalidArgument if the row map leaves the array.
  [[nodiscard]] Range bytes_of(Range tasks) const { return bytes_of(tasks, use_.halo); }
  [[nodiscard]] Range bytes_of(Range tasks, std::uint64_t halo) const;
  [[nodiscard]] Range bytes_of_rows(Range rows) const;
  /// The most bytes that any `count` consecutive tasks have, out of `tasks`.
  [[nodiscard]] std::uint64_t most_bytes(std::uint64_t count, std::uint64_t tasks) const;

  /// The operand that writes these same rows, and whose copy of them this one reads.
  std::optional<std::size_t> same_as;

 private:
  unsigned index_;
  Access::Detail use_;
  char* base_;
  std::uint64_t offset_;
  std::uint64_t row_bytes_;
};

/// Some of a job's operands, by their index. Only Plan::uses and Plan::input can be among them.
using OperandSet = std::bitset<max_uses + 1>;

inline bool has(OperandSet set, const Operand& operand) {
  return operand.index() < set.size() && set[operand.index()];
}

inline Range addresses(const Bytes& bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(bytes.data);
  return {begin, begin + bytes.size};
}

inline bool overlap(const Bytes& one, const Bytes& other) {
  return one.data != nullptr && other.data != nullptr &&
         !intersect(addresses(one), addresses(other)).empty();
}

/// PinUse::write if any of the operands may write to some of `bytes`.
PinUse use_of(const Bytes& bytes, std::span<const Operand> operands);

/// `address` moved by `bytes`, which may take it outside any allocation.
inline char* displace(const void* address, std::uint64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<char*>(reinterpret_cast<std::uintptr_t>(address) + bytes);
}

/// Lowers all that a plan names to accesses: Plan::uses, then Plan::input if there is one, then
/// Plan::shared. Throws InvalidArgument if they do not fit their tasks or each other.
std::vector<Operand> operands_of(const Plan& plan);

}  // namespace yoke::detail
