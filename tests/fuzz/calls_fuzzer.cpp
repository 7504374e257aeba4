// Reads its input as a sequence of calls for the model, and of refusals for the fake kernel.
// The heap is emptied between inputs but keeps what it has learned, so a failure may need the whole
// run, with the same seed, to show again.
#include <fuzzer/FuzzedDataProvider.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/fake_kernel.h"
#include "harness/model.h"

using namespace whitebox;

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  fake_kernel::boot(getpagesize());
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  const auto choose = [&](size_t bound) {
    return input.ConsumeIntegralInRange<size_t>(0, bound - 1);
  };
  {
    Model model(choose);
    while (input.remaining_bytes() != 0) {
      if (choose(16) == 15) {
        const long number = input.PickValueInArray({SYS_mmap, SYS_mremap, SYS_madvise, SYS_munmap});
        const size_t skipped = choose(4);
        fake_kernel::refuse(number, skipped, choose(8));
      }
      model.run(4);
    }
  }
  fake_kernel::stop_refusing();
  verify_heap_is_empty();
  return 0;
}
