// One array of a job, and the bytes of it that some tasks touch.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "yoke/workload.hpp"

namespace yoke::detail {

/// An entry of Plan::uses or Plan::shared, or Plan::input. Its byte ranges count from `base`.
class Operand {
 public:
  enum class Role : std::uint8_t { declared, input, shared };

  Operand(Role role, Access::Detail use);

  [[nodiscard]] Role role() const { return role_; }
  [[nodiscard]] const Access::Detail& use() const { return use_; }
  [[nodiscard]] const Bytes& memory() const { return use_.memory; }
  [[nodiscard]] ArrayState* array() const { return use_.memory.array; }
  /// The start of its memory, or of the Array that this is a part of.
  [[nodiscard]] char* base() const { return base_; }
  /// Where element 0 is, if `base` stands at `placed`.
  [[nodiscard]] char* origin(char* placed) const;

  /// Whether any task may touch any of it.
  [[nodiscard]] bool whole() const;
  [[nodiscard]] bool writes() const;
  /// Whether a task's rows still depend on what they held before it ran.
  [[nodiscard]] bool needs_old_rows() const;
  /// Whether a GPU can do without them anyway, by copying back only the cells that it wrote.
  [[nodiscard]] bool is_output_only() const;
  /// Another operand reads the same rows.
  void mark_aliased() {
    use_.mode = Access::Mode::update;
    aliased_ = true;
  }
  [[nodiscard]] bool aliased() const { return aliased_; }

  /// Throws InvalidArgument if the row map leaves the array.
  [[nodiscard]] Range bytes_of(Range tasks) const { return bytes_of(tasks, use_.halo); }
  [[nodiscard]] Range bytes_of(Range tasks, std::uint64_t halo) const;
  /// What tasks wrote of their `bytes`, from a GPU's copy in which `base` stands at `placed`.
  [[nodiscard]] Copy copy_back(Range bytes, char* placed) const;

  /// The operand that writes these same rows, and whose copy of them this one reads.
  std::optional<std::size_t> same_as;

 private:
  [[nodiscard]] Range written(unsigned axis) const;
  [[nodiscard]] Copy written_box() const;

  Role role_;
  Access::Detail use_;
  char* base_;
  std::uint64_t offset_;
  std::uint64_t row_bytes_;
  bool aliased_ = false;
};

/// `rows` and their halo, as far as they lie among `count` rows.
Range with_halo(Range rows, std::uint64_t halo, std::uint64_t count);

inline Range addresses(const Bytes& bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(bytes.data);
  return {begin, begin + bytes.size};
}

/// PinUse::write if any of the operands may write to some of `bytes`.
PinUse use_of(const Bytes& bytes, std::span<const Operand> operands);

/// `address` moved by `bytes`, which may take it outside any allocation.
inline char* displace(const void* address, std::uint64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<char*>(reinterpret_cast<std::uintptr_t>(address) + bytes);
}

/// Those of Plan::uses come first, in order. Throws InvalidArgument if they do not fit their tasks
/// or each other.
std::vector<Operand> operands_of(const Plan& plan);

}  // namespace yoke::detail
