// Blocks as method implementations. Each needs an address of its own, so stubs are made a page
// at a time, each page followed by one of their data. No page is both writable and executable.
#include <Block.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "classes/isa.h"
#include "language/blocks.h"

namespace nanozone::objc {

extern "C" [[gnu::visibility("hidden")]] void objc_call_block();
extern "C" [[gnu::visibility("hidden")]] void objc_call_block_stret();

namespace {

// Guarded by the runtime lock. A free stub has no target, and the next free one as its value.
constinit HashMap<char*> stub_pages;
constinit StubData* free_stubs = nullptr;

void free_stub_locked(StubData* data) { *data = {std::exchange(free_stubs, data), nullptr}; }

void add_stub_page_locked() {
  const int page_size = getpagesize();
  void* mapping =
      mmap(nullptr, 2 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fatal("imp_implementationWithBlock: mmap: %s", strerror(errno));
  char* page = static_cast<char*>(mapping);
  for (char* stub = page; stub != page + page_size; stub += sizeof(StubData)) {
    write_stub(stub, page_size);
    free_stub_locked(reinterpret_cast<StubData*>(stub + page_size));
  }
  if (mprotect(page, page_size, PROT_READ | PROT_EXEC) != 0)
    fatal("imp_implementationWithBlock: mprotect: %s", strerror(errno));
  stub_pages.insert(page);
}

// Null unless the IMP is a stub in use.
StubData* stub_data_locked(IMP imp) {
  char* stub = reinterpret_cast<char*>(imp);
  const size_t offset = reinterpret_cast<uintptr_t>(stub) % getpagesize();
  if (offset % sizeof(StubData) != 0 || !stub_pages.find(stub - offset)) return nullptr;
  auto* data = reinterpret_cast<StubData*>(stub + getpagesize());
  return data->target ? data : nullptr;
}

}  // namespace
}  // namespace nanozone::objc

using namespace nanozone::objc;

IMP imp_implementationWithBlock(id object) {
  auto* block = static_cast<Block*>(_Block_copy(object));
  if (!block) return nullptr;
  constexpr uint32_t kStret = Block::kHasSignature | Block::kReturnsInMemory;
  Guard guard(runtime_lock);
  if (!free_stubs) add_stub_page_locked();
  StubData* data = std::exchange(free_stubs, static_cast<StubData*>(free_stubs->value));
  *data = {block, (block->flags & kStret) == kStret ? objc_call_block_stret : objc_call_block};
  return reinterpret_cast<IMP>(reinterpret_cast<char*>(data) - getpagesize());
}

id imp_getBlock(IMP imp) {
  Guard guard(runtime_lock);
  const StubData* data = stub_data_locked(imp);
  return data ? static_cast<id>(data->value) : nil;
}

BOOL imp_removeBlock(IMP imp) {
  void* block;
  {
    Guard guard(runtime_lock);
    StubData* data = stub_data_locked(imp);
    if (!data) return NO;
    block = data->value;
    free_stub_locked(data);
  }
  _Block_release(block);
  return YES;
}
