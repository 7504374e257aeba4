// Questions to the dynamic loader. Like check.h, this needs no C++ library.
#pragma once

namespace blackbox {

// Whether the code at this address is in the library under test, or in libc in the control.
bool is_in_allocator(const void* code);

// Fails unless malloc is bound to that library: the loader only warns of a preload that it refuses.
void confirm_allocator();

// The path of a file that is built beside this program, good until the next call.
const char* built_file(const char* name);

// The helper program that is linked -static with the library under test, or without for the
// control.
const char* static_program();

void* open_library(const char* path, int flags);
// The same without a call of dlopen, which an allocator may wrap to bind the library to itself.
void* open_library_unseen(const char* path, int flags);
void* find_symbol(void* library, const char* name);

template <typename Function>
Function* find_function(void* library, const char* name) {
  return reinterpret_cast<Function*>(find_symbol(library, name));
}

// libc itself, to reach the functions that a preload hides.
void* libc_handle();

}  // namespace blackbox
