// Atomic access to plain fields, whose layout the compiler's ABI fixes.
#pragma once

#include <type_traits>

namespace nanozone::objc {

template <class T>
[[gnu::always_inline]] inline T load_relaxed(const T& field) {
  return __atomic_load_n(&field, __ATOMIC_RELAXED);
}

template <class T>
[[gnu::always_inline]] inline T load_acquire(const T& field) {
  return __atomic_load_n(&field, __ATOMIC_ACQUIRE);
}

template <class T>
[[gnu::always_inline]] inline void store_release(T& field, std::type_identity_t<T> value) {
  __atomic_store_n(&field, value, __ATOMIC_RELEASE);
}

// On failure, `expected` becomes the field's value.
template <class T>
[[gnu::always_inline]] inline bool compare_exchange(T& field, T& expected,
                                                    std::type_identity_t<T> value) {
  return __atomic_compare_exchange_n(&field, &expected, value, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE);
}

}  // namespace nanozone::objc
