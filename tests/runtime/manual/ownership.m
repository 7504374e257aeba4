// Pools, properties, blocks and misuse, without ARC.
#include <objc/objc-sync.h>

#include "../tracked.h"

static void test_pools(void) {
  @autoreleasepool {
    [new_tracked("outer") autorelease];
    @autoreleasepool {
      [new_tracked("first") autorelease];
      [new_tracked("second") autorelease];
    }
    CHECK_NOTES("second first");
    objc_autoreleasePoolPush();  // never popped itself
    [new_tracked("inner") autorelease];
  }
  CHECK_NOTES("inner outer");
}

static pthread_key_t late_key;
static void autorelease_late(void* name) { [new_tracked(name) autorelease]; }

static void test_thread_exit(void) {
  pthread_key_create(&late_key, autorelease_late);
  in_threads(1, ^(int index) {
    pthread_setspecific(late_key, "late");
    [new_tracked("no-pool") autorelease];
    objc_autoreleasePoolPush();
    [new_tracked("open-pool") autorelease];
    objc_autoreleaseReturnValue(new_tracked("unclaimed"));
  });
  CHECK_NOTES("unclaimed open-pool no-pool late");
}

@interface Link : NSObject
@property(assign) Link* next;
@end
static long links_freed;
@implementation Link
- (void)dealloc {
  ++links_freed;
  [_next autorelease];
  [super dealloc];
}
@end

// Anything worse than linear would not finish, and recursion would overflow the stack.
static void test_long_chain(void) {
  enum { kLinks = 1000000 };
  const size_t before = heap_use().size_in_use;
  @autoreleasepool {
    Link* head = nil;
    for (int count = 0; count < kLinks; ++count) {
      Link* link = [Link new];
      link.next = head;
      head = link;
      [[link retain] autorelease];
    }
    [head autorelease];
  }
  CHECK(links_freed == kLinks);
  CHECK(heap_use().size_in_use < before + 100000);  // the pool's stack has shrunk again
}

typedef struct {
  long a, b, c;
} Triple;

@interface Holder : NSObject <NSCopying, NSMutableCopying>
@property(retain) id atomicValue;
@property(retain, nonatomic) id plainValue;
@property(copy) id atomicCopy;
@property(copy, nonatomic) id plainCopy;
@property Triple triple;
@end
@implementation Holder
- (id)copyWithZone:(NSZone*)zone {
  return (id)new_tracked("copy");
}
- (id)mutableCopyWithZone:(NSZone*)zone {
  return (id)new_tracked("mutable");
}
@end

static void test_properties(void) {
  Holder* holder = [Holder new];
  Tracked* value = new_tracked("value");
  holder.atomicValue = holder.plainValue = value;
  holder.plainValue = value;
  CHECK([value retainCount] == 3);
  [value release];
  holder.plainValue = nil;
  @autoreleasepool {
    CHECK(holder.atomicValue == value);
    holder.atomicValue = nil;
    CHECK_NOTES("");
  }
  CHECK_NOTES("value");

  holder.atomicCopy = holder;
  holder.plainCopy = holder;
  holder.atomicCopy = nil;
  CHECK_NOTES("copy");
  const ptrdiff_t offset = ivar_getOffset(class_getInstanceVariable([Holder class], "_plainCopy"));
  objc_setProperty(holder, NULL, offset, holder, NO, 2);
  CHECK(objc_getProperty(holder, NULL, offset, NO) == holder.plainCopy);
  holder.plainCopy = nil;
  CHECK_NOTES("copy mutable");

  holder.triple = (Triple){1, 2, 3};
  CHECK(holder.triple.c == 3);
}

static void test_blocks(void) {
  int (^global)(void) = ^{
    return 1;
  };
  CHECK(Block_copy(global) == global);
  CHECK_TEXT(object_getClassName(global), "__NSGlobalBlock__");

  int (^first)(void);
  int (^second)(void);
  {
    __block int counter = 0;
    Tracked* captured = new_tracked("captured");
    __block Tracked* unowned = new_tracked("unowned");
    int (^inner)(void) = ^{
      return captured && unowned ? ++counter : -1;
    };
    int (^outer)(void) = ^{
      return 10 * inner();
    };
    CHECK_TEXT(object_getClassName(inner), "__NSStackBlock__");
    first = Block_copy(inner);
    second = Block_copy(outer);
    CHECK_TEXT(object_getClassName(first), "__NSMallocBlock__");
    CHECK(first != inner && Block_copy(first) == first && first() == 1 && counter == 1);
    Block_release(first);
    [captured release];
    [unowned release];
    CHECK_NOTES("unowned");
  }
  CHECK(second() == 20 && first() == 3 && [first copy] == first && [first retainCount] == 2);
  [first release];
  [first release];
  CHECK_NOTES("");
  Block_release(second);
  CHECK_NOTES("captured");
}

@interface Reckless : NSObject
@end
@implementation Reckless
- (void)dealloc {
  [[self retain] release];  // balanced, and so allowed
  fputs("balanced\n", stderr);
  [self release];
  [super dealloc];
}
@end

static void test_misuse(void) {
  CHECK_ABORTS("over-release of Reckless", [[Reckless new] release]);
  for (int others = 0; others < 3; ++others) {
    CHECK_ABORTS("over-release", id object = [NSObject new]; id other = [NSObject new];
                 if (others == 1)[other release];[object release]; if (others == 2)[other release];
                     [object release]);
  }
  CHECK_ABORTS(
      "over-release", @autoreleasepool { [[[NSObject new] autorelease] release]; });

  CHECK_ABORTS("autorelease of 0x", id object = [NSObject new];[object release];
                   [object autorelease]);
  CHECK_ABORTS("weak reference to 0x", id object = [NSObject new];[object release]; id weak;
               objc_initWeak(&weak, object));

  const char* bad_pop = "bad autorelease pool pop";
  void* pool = objc_autoreleasePoolPush();
  void* stale = objc_autoreleasePoolPush();
  objc_autoreleasePoolPop(stale);
  CHECK_ABORTS(bad_pop, objc_autoreleasePoolPop(stale));
  CHECK_ABORTS(bad_pop, objc_autoreleasePoolPush(), objc_autoreleasePoolPop(stale));
  CHECK_ABORTS(bad_pop, objc_autoreleasePoolPop(NULL));
  CHECK_ABORTS(bad_pop, objc_autoreleasePoolPop(notes));
  CHECK_ABORTS(bad_pop, in_threads(1, ^(int index) {
                 objc_autoreleasePoolPush();
                 objc_autoreleasePoolPop(pool);
               }));
  objc_autoreleasePoolPop(pool);

  CHECK(objc_sync_exit([NSObject class]) == OBJC_SYNC_NOT_OWNING_THREAD_ERROR);
}

int main(void) {
  test_pools();
  test_thread_exit();
  test_long_chain();
  test_properties();
  test_blocks();
  test_misuse();
}
