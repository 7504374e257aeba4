#include "diagnostics/ended_threads.h"

#include <pthread.h>

#include "os/process.h"

namespace nz::diagnostics::ended_threads {
namespace {

constexpr uintptr_t kUnwatched = 0;
constexpr uintptr_t kWatched = 1;

constinit pthread_key_t key = 0;
constinit uintptr_t secret = 0;  // 0 without a key
// One of the two above, or in the end its own address under the secret.
NZ_THREAD_LOCAL uintptr_t signature = kUnwatched;

void sign(void* /*value*/) { signature = address_of(&signature) ^ secret; }

}  // namespace

void start() {
  if (pthread_key_create(&key, sign) == 0) secret = os::random_word() | 1;
}

void watch_this_thread() {
  if (signature != kUnwatched || secret == 0) return;
  signature = kWatched;
  pthread_setspecific(key, &signature);
}

uintptr_t find_record(uintptr_t address, std::span<const uintptr_t> words) {
  for (const uintptr_t word : words) {
    // Static thread-local storage lies at the same distance from every thread's record.
    if (secret != 0 && word == (address ^ secret)) {
      return address + (pthread_self() - address_of(&signature));
    }
    address += sizeof word;
  }
  return 0;
}

}  // namespace nz::diagnostics::ended_threads
