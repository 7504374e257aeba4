#include "diagnostics/stacks.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <unwind.h>

extern "C" NZ_HIDDEN const ElfW(Ehdr) __ehdr_start;
extern "C" NZ_HIDDEN const char __etext[];

namespace nz::diagnostics {
namespace {

// Linked into the program itself, our code cannot be told from its code, and stays in the stack.
bool is_ours(uintptr_t address) {
  const uintptr_t image = address_of(&__ehdr_start);
  return address >= image && address < address_of(__etext) &&
         image + __ehdr_start.e_phoff != getauxval(AT_PHDR);
}

}  // namespace

CapturedStack::CapturedStack() {
  // In a static program the unwinder may allocate.
  static NZ_THREAD_LOCAL volatile bool is_unwinding = false;
  if (is_unwinding) return;
  is_unwinding = true;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        auto& stack = *static_cast<CapturedStack*>(argument);
        const uintptr_t address = _Unwind_GetIP(context);
        if (address != 0 && (stack.depth_ != 0 || !is_ours(address))) {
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
    if (dladdr(pointer_to(call), &place) != 0) {
      if (place.dli_sname != nullptr) out.print(" %s", place.dli_sname);
      out.print(" (%s+0x%zx)", place.dli_fname, call - address_of(place.dli_fbase));
    }
    out.print("\n");
  }
}

}  // namespace nz::diagnostics
