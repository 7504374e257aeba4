// Units, address arithmetic and compiler attributes.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#define NZ_INLINE [[gnu::always_inline]] inline
#define NZ_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), true)
#define NZ_EXPORT __attribute__((visibility("default")))
// Initial-exec, because the other models may allocate on a thread's first access.
#define NZ_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) constinit thread_local
// For a large table that starts zeroed. The linker puts these last, so that the other variables
// share a page or two: each page that start-up touches costs a fault.
#define NZ_TABLE [[gnu::section(".bss.tables")]]
// On the declaration of a variable, lets other files reach it without the GOT.
#define NZ_HIDDEN [[gnu::visibility("hidden")]]

namespace nz {

constexpr size_t KiB = 1024;
constexpr size_t MiB = 1024 * KiB;
constexpr size_t GiB = 1024 * MiB;

constexpr uintptr_t align_down(uintptr_t value, size_t alignment) {
  return value & ~(alignment - 1);
}
constexpr uintptr_t align_up(uintptr_t value, size_t alignment) {
  return align_down(value + alignment - 1, alignment);
}
constexpr size_t subtract_or_zero(size_t from, size_t amount) {
  return from > amount ? from - amount : 0;
}
constexpr size_t saturating_product(size_t a, size_t b) {
  size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

NZ_INLINE uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
template <typename T = void>
NZ_INLINE T* pointer_to(uintptr_t address) {
  return reinterpret_cast<T*>(address);
}

// A value that has one writer at a time and that other threads may read, possibly stale.
// It compiles to plain loads and stores.
template <typename T>
class Relaxed {
 public:
  constexpr Relaxed(T value = T{}) : value_(value) {}
  constexpr Relaxed(const Relaxed&) = delete;
  NZ_INLINE operator T() const { return __atomic_load_n(&value_, __ATOMIC_RELAXED); }
  NZ_INLINE Relaxed& operator=(T value) {
    __atomic_store_n(&value_, value, __ATOMIC_RELAXED);
    return *this;
  }
  // A plain access, which compilers fold into other instructions. Only where no other thread
  // could be writing, or for a store, reading.
  NZ_INLINE constexpr T& unshared() { return value_; }
  void operator+=(T amount) { *this = static_cast<T>(*this + amount); }
  void operator-=(T amount) { *this = static_cast<T>(*this - amount); }

 private:
  T value_;
};

}  // namespace nz
