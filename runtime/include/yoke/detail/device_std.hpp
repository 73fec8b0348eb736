// What the device code of a loop needs of the standard library. NVRTC has none, so it gets these.
#pragma once

#ifndef __CUDACC_RTC__
#include <atomic>
#include <cstdio>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>
#else
#include <cstddef>

namespace std {

template <class, class>
inline constexpr bool is_same_v = false;
template <class T>
inline constexpr bool is_same_v<T, T> = true;

template <bool, class Yes, class No>
struct conditional {
  using type = Yes;
};
template <class Yes, class No>
struct conditional<false, Yes, No> {
  using type = No;
};
template <bool Condition, class Yes, class No>
using conditional_t = typename conditional<Condition, Yes, No>::type;

template <size_t...>
struct index_sequence {};
template <size_t Count, size_t... Later>
struct count_down : count_down<Count - 1, Count - 1, Later...> {};
template <size_t... All>
struct count_down<0, All...> {
  using type = index_sequence<All...>;
};
template <class... Types>
using index_sequence_for = typename count_down<sizeof...(Types)>::type;

template <class = void>
struct plus {
  template <class T>
  T operator()(const T& left, const T& right) const {
    return left + right;
  }
};

}  // namespace std
#endif
