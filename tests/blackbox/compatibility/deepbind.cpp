#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "harness/cases.h"
#include "helpers/deepbind_plugin.h"

namespace blackbox {
namespace {

using Use = void (*)(void* block, size_t size);

// glibc keeps these in its main heap, in another thread's arena and in mappings of their own.
void with_each_kind_of_block(Use use) {
  const PluginCalls& plugin = open_deepbind_plugin();
  for (bool on_thread : {false, true}) {
    for (size_t alignment : {size_t{0}, size_t{64}, 64 * kKiB}) {
      for (size_t size : {size_t{1}, size_t{100}, size_t{5000}, 300 * kKiB, 40 * kMiB}) {
        void* block = nullptr;
        const auto take = [&] {
          block = alignment == 0 ? plugin.malloc(size) : plugin.memalign(alignment, size);
        };
        on_thread ? std::thread(take).join() : take();
        fill(block, size, size);
        use(block, size);
      }
    }
  }
}

void host_frees() {
  with_each_kind_of_block([](void* block, size_t) { free(block); });
  with_each_kind_of_block([](void* block, size_t size) { operator delete(block, size); });
  const PluginCalls& plugin = open_deepbind_plugin();
  for (int i = 0; i < 10000; ++i) free(memset(plugin.malloc(20000), 1, 20000));
  CHECK_AT_MOST(resident_bytes(), 100 * kMiB);
}

void host_resizes() {
  with_each_kind_of_block([](void* block, size_t size) {
    block = realloc(block, 2 * size + 100);
    CHECK(block != nullptr && is_filled(block, size, size));
    block = realloc(block, size / 2 + 1);
    CHECK(block != nullptr && is_filled(block, size / 2, size));
    free(block);
  });
}

void host_measures() {
  with_each_kind_of_block([](void* block, size_t size) {
    auto* const glibc = find_function<size_t(void*)>(libc_handle(), "malloc_usable_size");
    CHECK(malloc_usable_size(block) >= size && malloc_usable_size(block) <= glibc(block));
    free(block);
  });
}

// When the break cannot move, glibc's main heap goes on in plain mappings.
void host_frees_when_the_break_is_stuck() {
  const size_t page = getpagesize();
  const uintptr_t past_break = (address_of(sbrk(0)) + page - 1) / page * page;
  CHECK(mmap(reinterpret_cast<void*>(past_break), page, PROT_READ,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != MAP_FAILED);
  const PluginCalls& plugin = open_deepbind_plugin();
  void* blocks[1000];
  for (void*& block : blocks) block = plugin.malloc(5000);
  for (void* block : blocks) free(block);
}

// A wrapper of dlopen must not become the caller, whose folder $ORIGIN stands for.
void dlopen_keeps_its_meaning() {
  CHECK(open_library("$ORIGIN/deepbind-plugin.so", RTLD_DEEPBIND) ==
        open_library_unseen(built_file("deepbind-plugin.so"), RTLD_NOLOAD));
}

void plugin_frees_the_hosts_blocks() {
  const PluginCalls& plugin = open_deepbind_plugin(open_library);
  for (size_t size : kSizes) {
    plugin.free(touched_block(size));
    free(plugin.memalign(64, size));
    auto* block = static_cast<char*>(plugin.realloc(touched_block(size), 2 * size));
    CHECK(block != nullptr && block[size - 1] == 1);
    free(block);
  }
}

const Cases kCases("deepbind",
                   {
                       {"host-frees", host_frees},
                       {"host-resizes", host_resizes},
                       {"host-measures", host_measures},
                       {"host-frees-when-the-break-is-stuck", host_frees_when_the_break_is_stuck},
                       {"dlopen-keeps-its-meaning", dlopen_keeps_its_meaning},
                       {"plugin-frees-the-hosts-blocks", plugin_frees_the_hosts_blocks},
                   });

}  // namespace
}  // namespace blackbox
