// A block on the heap is an ordinary object with a packed isa, so retain and release, weak
// references, associations and zombies all treat it as one.
#include "language/blocks.h"

#include <Block.h>
#include <objc/objc-arc.h>

#include <memory>

#include "classes/builtin.h"
#include "objects/destroy.h"
#include "objects/retain.h"

namespace nanozone::objc {
namespace {

// What a helper asks _Block_object_assign and _Block_object_dispose to handle. With any other
// value, such as those for the contents of a __block variable without ARC, nothing is owned.
enum FieldKind { kObject = 3, kBlock = 7, kByref = 8, kWeakByref = 8 | 16 };

id as_object(const void* block) { return static_cast<id>(const_cast<void*>(block)); }

// Frees the copy if a C++ copy constructor throws.
template <class T>
std::unique_ptr<T, decltype(&free)> heap_copy(const T* original, size_t size) {
  void* copy = malloc(size);
  if (!copy) fatal("out of memory: cannot copy %zu bytes of a block to the heap", size);
  return {static_cast<T*>(memcpy(copy, original, size)), free};
}

Byref* share_variable(Byref* variable) {
  Byref* shared = variable->forwarding;
  if (shared->flags & Block::kOnHeap) {
    __atomic_fetch_add(&shared->references, 1, __ATOMIC_RELAXED);
    return shared;
  }
  auto copy = heap_copy(variable, variable->size);
  copy->references = 2;  // the block's, and the stack frame's
  copy->forwarding = copy.get();
  copy->flags |= Block::kOnHeap;
  if (variable->flags & Block::kHasHelpers) variable->move(copy.get(), variable);
  return variable->forwarding = copy.release();
}

void release_variable(const Byref* variable) {
  Byref* shared = variable->forwarding;
  if (!(shared->flags & Block::kOnHeap)) return;
  if (load_acquire(shared->references) != 1 &&
      __atomic_sub_fetch(&shared->references, 1, __ATOMIC_ACQ_REL) != 0)
    return;
  if (shared->flags & Block::kHasHelpers) shared->dispose(shared);
  free(shared);
}

}  // namespace

DECLARE_CLASS(NSBlock)
DEFINE_CLASS(NSBlock, NSObject, Block)
INSTANCE_METHOD(NSBlock, copy, "copy", id) { return objc_retainBlock(self); }
INSTANCE_METHOD(NSBlock, copyWithZone, "copyWithZone:", id, _NSZone*) {
  return objc_retainBlock(self);
}

DECLARE_CLASS_AS(__NSStackBlock__, "_NSConcreteStackBlock")
DEFINE_CLASS(__NSStackBlock__, NSBlock, Block)
IMMORTAL_METHODS(INSTANCE_METHOD, __NSStackBlock__)

DECLARE_CLASS_AS(__NSGlobalBlock__, "_NSConcreteGlobalBlock")
DEFINE_CLASS(__NSGlobalBlock__, NSBlock, Block)
IMMORTAL_METHODS(INSTANCE_METHOD, __NSGlobalBlock__)

DECLARE_CLASS_AS(__NSMallocBlock__, "_NSConcreteMallocBlock")
DEFINE_CLASS(__NSMallocBlock__, NSBlock, Block)
INSTANCE_METHOD(__NSMallocBlock__, dealloc, "dealloc", void) {
  const auto* block = reinterpret_cast<const Block*>(self);
  if (block->flags & Block::kHasHelpers) block->descriptor->dispose(block);
  root_dealloc(self, load_acquire(isa_word(self)));
}

}  // namespace nanozone::objc

using namespace nanozone::objc;

void* _Block_copy(const void* pointer) {
  const auto* block = static_cast<const Block*>(pointer);
  if (!block || (block->flags & Block::kGlobal)) return as_object(block);
  if (block->flags & Block::kOnHeap) return retain(as_object(block));
  auto copy = heap_copy(block, block->descriptor->size);
  copy->isa = packed_isa(&__NSMallocBlock___class, 0);
  copy->flags |= Block::kOnHeap;
  if (block->flags & Block::kHasHelpers) block->descriptor->copy(copy.get(), block);
  return copy.release();
}

void _Block_release(const void* block) { release(as_object(block)); }

id objc_retainBlock(id block) { return as_object(_Block_copy(block)); }

void _Block_object_assign(void* to, const void* object, int kind) {
  const void*& field = *static_cast<const void**>(to);
  field = object;
  if (kind == kObject) {
    retain(as_object(object));
  } else if (kind == kBlock) {
    field = _Block_copy(object);
  } else if (kind == kByref || kind == kWeakByref) {
    field = share_variable(static_cast<Byref*>(const_cast<void*>(object)));
  }
}

void _Block_object_dispose(const void* object, int kind) {
  if (kind == kObject || kind == kBlock) {
    release(as_object(object));
  } else if (kind == kByref || kind == kWeakByref) {
    release_variable(static_cast<const Byref*>(object));
  }
}
