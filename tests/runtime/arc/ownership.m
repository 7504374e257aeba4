// ARC, the return handshake, weak references, associations and dealloc's order.
#include <dlfcn.h>

#include "../support/counting.h"
#include "../tracked.h"

#define NO_INLINE __attribute__((noinline))

static NO_INLINE id make_tracked(void) { return new_tracked("made"); }
static Counting* shared_counting;
static NO_INLINE id get_counting(void) { return shared_counting; }
static NO_INLINE id load_weak(__weak id* variable) { return *variable; }

@interface Node : Tracked
@property(strong) id strongValue;
@property(weak) id weakValue;
@property(unsafe_unretained) id plainValue;
@property(copy) void (^action)(void);
@end
@implementation Node
@end

static void test_handshake(void) {
  @autoreleasepool {
    {
      NS_VALID_UNTIL_END_OF_SCOPE id object = make_tracked();
      CHECK(object);
    }
    CHECK_NOTES("made");  // before the pool drains, and on the first call
    make_tracked();
    CHECK_NOTES("made");

    Node* node = [Node new];
    node.strongValue = new_tracked("property");
    CHECK(node.strongValue);
    node.strongValue = nil;
    CHECK_NOTES("property");

    call_without_arc(make_tracked, ^{
      @autoreleasepool {
        make_tracked();
      }
      CHECK_NOTES("made");  // only the second: the first is in the outer pool
    });
    CHECK_NOTES("");
    Tracked* from_manual = autoreleased_without_arc([Tracked class]);
    from_manual.name = "manual";
  }
  CHECK_NOTES("manual made");
}

static void test_overridden_counting(void) {
  shared_counting = [Counting new];
  __unsafe_unretained Counting* counting = shared_counting;
  @autoreleasepool {
    CHECK(get_counting());
    CHECK(counting.autoreleases == 0);
    call_without_arc(get_counting, ^{
      CHECK(shared_counting.autoreleases == 1);
    });
  }
  CHECK(counting.retains >= 2 && counting.retains == counting.releases);

  __weak id watcher = counting;
  CHECK(load_weak(&watcher) == counting && counting.weakLoads == 1);
  counting.refusesWeakLoads = YES;
  CHECK(load_weak(&watcher) == nil);
  counting.refusesWeakLoads = NO;
  shared_counting = nil;
  CHECK(watcher == nil);
}

// Random stores and releases, against a model.
static void test_weak_against_model(void) {
  enum { kObjects = 200, kVariables = 1500 };
  static id objects[kObjects];
  static __weak id variables[kVariables];
  static int model[kVariables];  // an index plus 1, or 0 for nil
  unsigned seed = 2;
  for (int step = 0; step < 30000; ++step) {
    const int object = rand_r(&seed) % (rand_r(&seed) % 2 ? kObjects : 3);
    const int variable = rand_r(&seed) % kVariables;
    CHECK(variables[variable] == (model[variable] ? objects[model[variable] - 1] : nil));
    if (!objects[object]) objects[object] = [NSObject new];
    variables[variable] = objects[object];
    model[variable] = object + 1;
    if (rand_r(&seed) % 100 != 0) continue;
    objects[object] = nil;
    for (int index = 0; index < kVariables; ++index)
      if (model[index] == object + 1) model[index] = 0;
  }
}

static __weak id dying_watcher;

@interface Dying : Node
@property BOOL formsWeakReference;
@end
@implementation Dying
- (void)dealloc {
  note(dying_watcher ? "still-loadable" : "subclass");
  if (_formsWeakReference) dying_watcher = self;
}
@end

static void test_weak_edges(void) {
  __weak id watcher = [NSNumber numberWithInt:5];
  CHECK([watcher isEqual:@5]);
  watcher = @"a constant";
  CHECK([watcher length] == 10);
  watcher = [Node class];
  CHECK(watcher == [Node class]);

  NS_VALID_UNTIL_END_OF_SCOPE id object = [NSObject new];
  __block __weak id moved = object;
  NS_VALID_UNTIL_END_OF_SCOPE id (^block)(void) = [^{
    return moved;
  } copy];
  CHECK(block() == object);
  object = nil;
  CHECK(block() == nil);
  watcher = block;
  block = nil;
  CHECK(watcher == nil);

  CHECK_ABORTS("cannot form weak reference to instance", [Dying new].formsWeakReference = YES);
}

static void test_dealloc_order(void) {
  @autoreleasepool {
    Dying* object = [Dying new];
    object.name = "superclass";
    object.strongValue = new_tracked("ivar");
    objc_setAssociatedObject(object, "key", new_tracked("associated"), OBJC_ASSOCIATION_RETAIN);
    dying_watcher = object;
  }
  CHECK_NOTES("subclass superclass ivar associated");
  CHECK(dying_watcher == nil);
}

@interface Copyable : NSObject <NSCopying>
@end
@implementation Copyable
- (id)copyWithZone:(NSZone*)zone {
  return (id)new_tracked("copy");
}
@end

static void test_associations(void) {
  NS_VALID_UNTIL_END_OF_SCOPE id owner = [NSObject new];
  const void* all_ones = (const void*)UINTPTR_MAX;
  @autoreleasepool {
    objc_setAssociatedObject(owner, NULL, new_tracked("null"), OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    objc_setAssociatedObject(owner, all_ones, [Copyable new], OBJC_ASSOCIATION_COPY);
    objc_setAssociatedObject(owner, notes, new_tracked("assigned"), OBJC_ASSOCIATION_ASSIGN);
    CHECK_NOTES("assigned");
    CHECK_TEXT([(Tracked*)objc_getAssociatedObject(owner, NULL) name], "null");
    CHECK_TEXT([(Tracked*)objc_getAssociatedObject(owner, all_ones) name], "copy");
  }
  objc_setAssociatedObject(owner, NULL, nil, OBJC_ASSOCIATION_RETAIN);
  CHECK_NOTES("null");
  for (long key = 1; key < 500; ++key)
    objc_setAssociatedObject(owner, (void*)key, @(key), OBJC_ASSOCIATION_RETAIN);
  for (long key = 1; key < 500; ++key)
    CHECK([objc_getAssociatedObject(owner, (void*)key) isEqual:@(key)]);
  objc_removeAssociatedObjects(owner);
  CHECK_NOTES("copy");
  CHECK(!objc_getAssociatedObject(owner, (void*)1));

  objc_setAssociatedObject([Node class], notes, @1, OBJC_ASSOCIATION_RETAIN);
  objc_setAssociatedObject(@7, notes, @2, OBJC_ASSOCIATION_RETAIN);
  CHECK([objc_getAssociatedObject([Node class], notes) isEqual:@1]);
  CHECK([objc_getAssociatedObject(@7, notes) isEqual:@2]);
}

static void test_ivar_ownership(void) {
  NS_VALID_UNTIL_END_OF_SCOPE Node* node = [Node new];
  Ivar strong = class_getInstanceVariable([Node class], "_strongValue");
  Ivar weak = class_getInstanceVariable([Node class], "_weakValue");
  NS_VALID_UNTIL_END_OF_SCOPE Node* copy;
  @autoreleasepool {
    id value = new_tracked("value");
    object_setIvar(node, strong, value);
    object_setIvar(node, weak, value);
    object_setIvarWithStrongDefault(node, class_getInstanceVariable([Node class], "_plainValue"),
                                    value);
    void* (*copy_object)(id, size_t) = dlsym(RTLD_DEFAULT, "object_copy");  // which ARC forbids
    copy = (__bridge_transfer Node*)copy_object(node, 0);
    CHECK(object_getIvar(copy, weak) == value);
  }
  node.strongValue = nil;
  CHECK_NOTES("");
  copy.strongValue = nil;
  CHECK_NOTES("value");
  CHECK(node.weakValue == nil && copy.weakValue == nil);
}

static void test_blocks(void) {
  @autoreleasepool {
    Node* node = [Node new];
    {
      __block id variable = new_tracked("first");
      node.action = ^{
        variable = new_tracked("second");
      };
    }
    node.action();
    CHECK_NOTES("first");
    CHECK([node.action isKindOfClass:objc_getClass("NSBlock")]);
  }
  CHECK_NOTES("second");
}

@interface Countdown : NSObject <NSFastEnumeration> {
 @public
  unsigned long mutations;
}
@end
@implementation Countdown
- (NSUInteger)countByEnumeratingWithState:(NSFastEnumerationState*)state
                                  objects:(__unsafe_unretained id[])buffer
                                    count:(NSUInteger)capacity {
  state->itemsPtr = buffer;
  state->mutationsPtr = &mutations;
  NSUInteger count = 0;
  while (count < capacity && state->state < 40) buffer[count++] = @(40 - state->state++);
  return count;
}
@end

static void undo_mutation(Countdown* collection) {
  collection->mutations = 0;
  note("mutated");
}

static void test_enumeration(void) {
  Countdown* countdown = [Countdown new];
  int sum = 0;
  for (NSNumber* number in countdown) sum += number.intValue;
  CHECK(sum == 820);
  CHECK_ABORTS("was mutated while being enumerated",
               for (id number in countdown) countdown->mutations += [number intValue]);
  objc_setEnumerationMutationHandler(undo_mutation);
  for (NSNumber* number in countdown) countdown->mutations += number.intValue == 20;
  CHECK_NOTES("mutated");
}

int main(void) {
  test_handshake();
  test_overridden_counting();
  test_weak_against_model();
  test_weak_edges();
  test_dealloc_order();
  test_associations();
  test_ivar_ownership();
  test_blocks();
  test_enumeration();
}
