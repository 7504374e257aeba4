// C++'s allocation functions.
//
// This library does not load the C++ library. When memory has run out it hands the call to the one
// that the program has loaded, whose operators retry malloc, run the new-handler, throw and catch.
#include <cstdlib>
#include <new>

#include "loaded_library.h"
#include "support/report.h"
#include "zones/default_zone.h"

using namespace nz;
using std::align_val_t;
using std::nothrow_t;

namespace {

constexpr char kMarkOfCxxLibrary[] = "_ZSt15get_new_handlerv";

// Only for a program that replaces new, where every nothrow call comes this way: a search takes a
// lock that a forked child may inherit held.
constinit LoadedLibrary cxx_library_at_start_up;

template <typename... Rest>
[[gnu::cold, gnu::noinline]] void* in_cxx_library(const char* mangled_name, size_t size,
                                                  Rest... rest) {
  const LoadedLibrary library = cxx_library_at_start_up.address_of(mangled_name)
                                    ? cxx_library_at_start_up
                                    : LoadedLibrary::defining(kMarkOfCxxLibrary);
  if (auto* function = library.function<void*(size_t, Rest...)>(mangled_name)) {
    // Some versions round the size up without a check for overflow.
    return function(std::min<size_t>(size, PTRDIFF_MAX), rest...);
  }
  if constexpr ((std::is_pointer_v<Rest> || ...)) return nullptr;
  warn("operator new cannot allocate %zu bytes, and no C++ library is loaded to throw", size);
  abort();
}

[[gnu::noinline]] void* new_miss(size_t size) {
  void* block = malloc_miss(size);
  return block ? block : in_cxx_library("_Znwm", size);
}

NZ_INLINE void* plain_new(size_t size) {
  void* block = try_malloc(size);
  return block ? block : new_miss(size);
}

NZ_INLINE void* try_aligned(size_t size, align_val_t alignment) {
  const auto bytes = static_cast<size_t>(alignment);
  return std::has_single_bit(bytes) ? default_memalign(bytes, size) : nullptr;
}

}  // namespace

// The standard defines most forms by a call to a more basic one, which a program may replace.
// These are our own definitions, whatever the operators' names are bound to.
extern "C" {
NZ_HIDDEN void* nanozone_new(size_t size) { return plain_new(size); }
NZ_HIDDEN void nanozone_delete(void* pointer) noexcept { default_free(pointer); }
NZ_HIDDEN void* nanozone_new_array(size_t size);
NZ_HIDDEN void nanozone_delete_array(void* pointer) noexcept;
NZ_HIDDEN void* nanozone_new_aligned(size_t size, align_val_t alignment) {
  void* block = try_aligned(size, alignment);
  return block ? block : in_cxx_library("_ZnwmSt11align_val_t", size, alignment);
}
NZ_HIDDEN void* nanozone_new_array_aligned(size_t size, align_val_t alignment) {
  return operator new(size, alignment);
}
}

#pragma GCC visibility push(default)
// Weak, so that no compiler binds a call from this file to the definition here.
#define NZ_IS(target) __attribute__((weak, alias(#target)))
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#endif
void* operator new(size_t) NZ_IS(nanozone_new);
void* operator new[](size_t) NZ_IS(nanozone_new_array);
void* operator new(size_t, align_val_t) NZ_IS(nanozone_new_aligned);
void* operator new[](size_t, align_val_t) NZ_IS(nanozone_new_array_aligned);
void operator delete(void*) noexcept NZ_IS(nanozone_delete);
void operator delete[](void*) noexcept NZ_IS(nanozone_delete_array);
#pragma GCC visibility pop

namespace {

// Volatile, so that the comparison is with what the dynamic linker has bound.
template <typename Function, Function* kOperator>
constinit Function* const volatile bound = kOperator;

using New = void*(size_t);
using AlignedNew = void*(size_t, align_val_t);
using Delete = void(void*) noexcept;

NZ_INLINE bool new_is_ours() { return bound < New, operator new> == nanozone_new; }
NZ_INLINE bool aligned_new_is_ours() {
  return bound < AlignedNew, operator new> == nanozone_new_aligned;
}

bool array_new_is_ours() {
  return new_is_ours() && bound < New, operator new[]> == nanozone_new_array;
}
bool aligned_array_new_is_ours() {
  return aligned_new_is_ours() && bound < AlignedNew, operator new[]> == nanozone_new_array_aligned;
}

[[gnu::constructor]] void find_cxx_library_if_needed() {
  if (array_new_is_ours() && aligned_array_new_is_ours()) return;
  cxx_library_at_start_up = LoadedLibrary::defining(kMarkOfCxxLibrary);
}

NZ_INLINE void delete_one(void* pointer) {
  if (bound < Delete, operator delete> != nanozone_delete) [[unlikely]] {
    return bound < Delete, operator delete>(pointer);
  }
  default_free(pointer);
}

NZ_INLINE void delete_array(void* pointer) {
  if (bound < Delete, operator delete[]> != nanozone_delete_array) [[unlikely]] {
    return bound < Delete, operator delete[]>(pointer);
  }
  delete_one(pointer);
}

template <typename... Alignment>
void* new_or_null(const char* mangled_name, bool is_ours, size_t size, Alignment... alignment) {
  void* block = nullptr;
  if constexpr (sizeof...(alignment) == 0) {
    if (is_ours) block = default_malloc(size);
  } else {
    if (is_ours) block = try_aligned(size, alignment...);
  }
  // A reference is passed as a pointer.
  const nothrow_t tag;
  return block ? block : in_cxx_library(mangled_name, size, alignment..., &tag);
}

}  // namespace

void* nanozone_new_array(size_t size) {
  return new_is_ours() ? plain_new(size) : bound < New, operator new>(size);
}
void nanozone_delete_array(void* pointer) noexcept { delete_one(pointer); }

#pragma GCC visibility push(default)

void* operator new(size_t size, const nothrow_t&) noexcept {
  return new_or_null("_ZnwmRKSt9nothrow_t", new_is_ours(), size);
}
void* operator new[](size_t size, const nothrow_t&) noexcept {
  return new_or_null("_ZnamRKSt9nothrow_t", array_new_is_ours(), size);
}
void* operator new(size_t size, align_val_t alignment, const nothrow_t&) noexcept {
  return new_or_null("_ZnwmSt11align_val_tRKSt9nothrow_t", aligned_new_is_ours(), size, alignment);
}
void* operator new[](size_t size, align_val_t alignment, const nothrow_t&) noexcept {
  return new_or_null("_ZnamSt11align_val_tRKSt9nothrow_t", aligned_array_new_is_ours(), size,
                     alignment);
}

void operator delete(void* pointer, size_t) noexcept { delete_one(pointer); }
void operator delete(void* pointer, const nothrow_t&) noexcept { delete_one(pointer); }
void operator delete[](void* pointer, size_t) noexcept { delete_array(pointer); }
void operator delete[](void* pointer, const nothrow_t&) noexcept { delete_array(pointer); }

[[gnu::weak]] void operator delete(void* pointer, align_val_t) noexcept { default_free(pointer); }
[[gnu::weak]] void operator delete[](void* pointer, align_val_t alignment) noexcept {
  operator delete(pointer, alignment);
}
void operator delete(void* pointer, size_t, align_val_t alignment) noexcept {
  operator delete(pointer, alignment);
}
void operator delete(void* pointer, align_val_t alignment, const nothrow_t&) noexcept {
  operator delete(pointer, alignment);
}
void operator delete[](void* pointer, size_t, align_val_t alignment) noexcept {
  operator delete[](pointer, alignment);
}
void operator delete[](void* pointer, align_val_t alignment, const nothrow_t&) noexcept {
  operator delete[](pointer, alignment);
}

#pragma GCC visibility pop
