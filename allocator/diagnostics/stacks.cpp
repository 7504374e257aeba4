#include "diagnostics/stacks.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <unwind.h>

#include "support/options.h"

extern "C" NZ_HIDDEN const ElfW(Ehdr) __ehdr_start;
extern "C" NZ_HIDDEN const char _end[];

namespace nz::diagnostics {
namespace {

// In a static program the unwinder may allocate.
NZ_THREAD_LOCAL volatile bool is_unwinding = false;
constinit Relaxed<bool> libc_has_started = false;

// A static program has its tables only from its constructors to its destructors, and without them
// the unwinder aborts.
[[gnu::noinline]] bool can_unwind() {
  return libc_has_started && _Unwind_FindEnclosingFunction(__builtin_return_address(0)) != nullptr;
}

// It sorts them on first use, allocating under its lock. Were that use a throw, unwinding from the
// allocation would deadlock.
[[gnu::constructor]] void prime_unwinder() {
  if (options.leaks || options.stack_logging || options.profile != nullptr) CapturedStack();
}

}  // namespace

bool is_in_own_library(uintptr_t address) {
  const uintptr_t image = address_of(&__ehdr_start);
  return address >= image && address < address_of(_end) &&
         image + __ehdr_start.e_phoff != getauxval(AT_PHDR);
}

void allow_unwinding() { libc_has_started = true; }

CapturedStack::CapturedStack() {
  if (is_unwinding) return;
  is_unwinding = true;
  if (can_unwind())
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* argument) {
          auto& stack = *static_cast<CapturedStack*>(argument);
          const uintptr_t address = _Unwind_GetIP(context);
          if (address != 0 && (stack.depth_ != 0 || !is_in_own_library(address))) {
            stack.frames_[stack.depth_++] = address;
          }
          return stack.depth_ == std::size(stack.frames_) ? _URC_END_OF_STACK : _URC_NO_REASON;
        },
        this);
  is_unwinding = false;
}

void write_frames(Writer& out, Frames frames) {
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    // One byte back is inside the call, and so on its line.
    const uintptr_t call = frames[depth] - 1;
    out.print("    #%zu %p", depth, pointer_to(call));
    Dl_info place{};
    void* image = nullptr;
    if (dladdr1(pointer_to(call), &place, &image, RTLD_DL_LINKMAP) != 0) {
      if (place.dli_sname != nullptr) out.print(" %s", place.dli_sname);
      // The address in the file, which addr2line takes.
      out.print(" (%s+0x%zx)", place.dli_fname, call - static_cast<link_map*>(image)->l_addr);
    }
    out.print("\n");
  }
}

}  // namespace nz::diagnostics
