#pragma once

#include <initializer_list>

namespace tegula {

template <typename T>
constexpr bool is_one_of(T value, std::initializer_list<T> choices) {
  for (const T choice : choices) {
    if (choice == value) return true;
  }
  return false;
}

}  // namespace tegula
