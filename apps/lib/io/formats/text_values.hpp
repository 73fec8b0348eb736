// The numbers of a table, from when they are parsed until their type is known and they are stored.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "yoke/scalar.hpp"

namespace yoke::io {

struct CellValue {
  /// `huge` is a whole number that only a u64 holds.
  enum class Kind : std::uint8_t { missing, whole, huge, real };

  CellValue() = default;
  CellValue(Kind of, std::uint64_t held) : kind(of), bits(held) {}
  explicit CellValue(std::int64_t value)
      : CellValue(Kind::whole, static_cast<std::uint64_t>(value)) {}
  explicit CellValue(double value) : CellValue(Kind::real, std::bit_cast<std::uint64_t>(value)) {}
  explicit CellValue(const Scalar& value);

  /// It must fit a T. A missing value becomes NaN, or 0 in an integer type.
  template <class T>
  [[nodiscard]] T as() const {
    if (kind == Kind::real) return static_cast<T>(std::bit_cast<double>(bits));
    if (kind == Kind::whole) return static_cast<T>(static_cast<std::int64_t>(bits));
    return kind == Kind::huge ? static_cast<T>(bits) : std::numeric_limits<T>::quiet_NaN();
  }

  Kind kind = Kind::missing;
  std::uint64_t bits = 0;
};

/// Consecutive elements of an array.
class CellValues {
 public:
  /// New elements are missing.
  void resize(std::size_t count) {
    kinds_.resize(count);
    bits_.resize(count);
  }
  void set(std::size_t at, CellValue value) {
    kinds_[at] = value.kind;
    bits_[at] = value.bits;
  }

  CellValue operator[](std::size_t at) const { return {kinds_[at], bits_[at]}; }
  [[nodiscard]] std::size_t size() const { return kinds_.size(); }
  [[nodiscard]] std::size_t bytes() const { return size() * (1 + sizeof(std::uint64_t)); }

  /// Each must fit the type.
  void store(DType dtype, std::byte* to) const;
  /// A byte for each, which is 0 if it is missing.
  void store_presence(std::byte* to) const;

 private:
  std::vector<CellValue::Kind> kinds_;
  std::vector<std::uint64_t> bits_;
};

/// It is given some of an array's values, and the index of the first.
using UseValues = std::function<void(const CellValues& values, std::uint64_t first)>;

/// Holds what was parsed as the tables of a Dataset were opened, so that they need not be parsed
/// again. If that is too much it holds none, since such files are streamed in bounded memory.
/// It changes only while they are opened.
class KeptValues {
 public:
  /// It takes less where the process has little memory.
  explicit KeptValues(std::uint64_t most_bytes);

  /// Starts an array, and gives its number.
  std::size_t open_array();
  void append(std::size_t array, const CellValues& values);

  /// Gives `use` all of an array, on up to so many threads. False if the values were too many.
  [[nodiscard]] bool for_each(std::size_t array, unsigned threads, const UseValues& use) const;

 private:
  struct Stretch {
    CellValues values;
    std::uint64_t first;
  };

  std::uint64_t room_;
  bool overflowed_ = false;
  std::vector<std::vector<Stretch>> arrays_;
};

}  // namespace yoke::io
