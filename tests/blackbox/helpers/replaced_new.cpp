// A program that replaces only the basic new and delete, which every other form must call. Its
// blocks are not malloc's, so a form that goes round it cannot go unnoticed.
#include <pthread.h>

#include <span>

#include "harness/check.h"
#include "harness/loader.h"
#include "helpers/new_forms.h"

namespace {

using namespace blackbox;

constexpr size_t kSize = 40;
alignas(kOverAlignment) char plain_block[kSize];
alignas(kOverAlignment) char aligned_block[kSize];
void* last_deleted = nullptr;

void* hand_out(void* block, size_t size) {
  if (size > kSize) throw std::bad_alloc();
  return block;
}

void check_forms(std::span<const NewForm> forms, void* own_block) {
  for (const NewForm& form : forms) {
    last_deleted = nullptr;
    void* block = opaque(form.take(kSize));
    CHECK(block == own_block);
    form.give(block, kSize);
    CHECK(*opaque(&last_deleted) == own_block);
  }
}

void use_nothrow_new() { CHECK(opaque(operator new(kSize, std::nothrow)) == plain_block); }

// The way from the nothrow forms to ours must take no lock that a child could inherit.
void fork_beside_nothrow_new() {
  const auto repeat = [](void*) -> void* {
    while (true) use_nothrow_new();
  };
  pthread_t thread;
  CHECK(pthread_create(&thread, nullptr, repeat, nullptr) == 0);
  for (int i = 0; i < 200; ++i) run_in_child(use_nothrow_new);
}

}  // namespace

// The missing sized forms are the point.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsized-deallocation"
#endif

void* operator new(size_t size) { return hand_out(plain_block, size); }
void* operator new(size_t size, std::align_val_t) { return hand_out(aligned_block, size); }
void operator delete(void* block) noexcept { last_deleted = block; }
void operator delete(void* block, std::align_val_t) noexcept { last_deleted = block; }

int main(int argc, char**) {
  confirm_allocator();
  if (argc > 1) fork_beside_nothrow_new();
  check_forms(kPlainForms, plain_block);
  check_forms(kAlignedForms, aligned_block);
  CHECK(opaque(operator new(kSize + 1, std::nothrow)) == nullptr);
  CHECK(opaque(operator new[](kSize + 1, kOver, std::nothrow)) == nullptr);
}
