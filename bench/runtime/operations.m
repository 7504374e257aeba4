// Times the runtime's operations, in a process that has started a thread. Prints a line for each:
// its name, a tab, and nanoseconds. An argument selects the names that contain it.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "root.h"

enum { kBatch = 1000, kSamples = 15, kKinds = 8, kMixedReceivers = 1 << 14 };
static const double kSampleNanoseconds = 1e6;

@interface Item : NSObject {
  long _number;
  id _value;
}
#ifndef GCC_LIBOBJC
@property(retain) id value;
#endif
- (long)number;
@end

@implementation Item
- (long)number {
  return 0;
}
@end

#define SUBCLASS(name, superclass, result) \
  @interface name : superclass             \
  @end                                     \
  @implementation name                     \
  -(long)number {                          \
    return result;                         \
  }                                        \
  @end

SUBCLASS(Level1, Item, 1)
SUBCLASS(Level2, Level1, 2)
SUBCLASS(Level3, Level2, 3)
SUBCLASS(Level4, Level3, 4)
SUBCLASS(Level5, Level4, 5)
SUBCLASS(Level6, Level5, 6)
SUBCLASS(Level7, Level6, 7)
SUBCLASS(CallsSuper, Item, [super number] + 1)

@interface Overriding : Item
@end

@implementation Overriding
- (id)init {
  self = [super init];
  if (self) _number = 1;
  return self;
}
- (void)dealloc {
  _number = 0;
  [super dealloc];
}
@end

static const char* filter = "";

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

// Reports the fastest sample, which is the one that the rest of the machine disturbed least.
// `around_batch` is a statement's head, such as @autoreleasepool, or nothing.
#define TIME_BATCHES(name, around_batch, ...)                                           \
  if (strstr(name, filter)) {                                                           \
    double best = 1e18;                                                                 \
    for (int sample = 0; sample < kSamples; ++sample) {                                 \
      const double start = now();                                                       \
      double elapsed;                                                                   \
      unsigned count = 0;                                                               \
      do {                                                                              \
        around_batch {                                                                  \
          for (const unsigned end = count + kBatch; count != end; ++count) __VA_ARGS__; \
        }                                                                               \
      } while ((elapsed = now() - start) < kSampleNanoseconds);                         \
      if (elapsed / count < best) best = elapsed / count;                               \
    }                                                                                   \
    printf("%s\t%.3f\n", name, best);                                                   \
  }
#define TIME(name, ...) TIME_BATCHES(name, , __VA_ARGS__)

// Hides a value from the optimizer, which would otherwise pair off retains and releases.
static inline id opaque(id object) {
  __asm__ volatile("" : "+r"(object));
  return object;
}

static void time_creation_and_messages(void) {
  TIME("alloc + init + release", [[[Item alloc] init] release])
  TIME("the same, with -init and -dealloc overridden", [[[Overriding alloc] init] release])

  Item* deep = [[Level5 alloc] init];
  Class base = [Item class];
  TIME("isKindOfClass: at depth five", [deep isKindOfClass:base])
  TIME("monomorphic send", [deep number])

  Class kinds[kKinds] = {base,           [Level1 class], [Level2 class], [Level3 class],
                         [Level4 class], [Level5 class], [Level6 class], [Level7 class]};
  Item* instances[kKinds];
  for (int kind = 0; kind < kKinds; ++kind) instances[kind] = [[kinds[kind] alloc] init];
  static Item* mixed[kMixedReceivers];
  unsigned seed = 1;
  for (int index = 0; index < kMixedReceivers; ++index)
    mixed[index] = instances[(rand_r(&seed) >> 8) % kKinds];
  TIME("polymorphic send", [mixed[count % kMixedReceivers] number])

  Item* calls_super = [[CallsSuper alloc] init];
  TIME("send, then to super", [calls_super number])
}

#ifndef GCC_LIBOBJC

static __attribute__((noinline)) id return_at_plus_zero(id object) {
  return objc_retainAutoreleaseReturnValue(object);
}

static void time_ownership(void) {
  id first = [[Item alloc] init];
  id second = [[Item alloc] init];
  TIME("retain + release", objc_release(opaque(objc_retain(first))))
  TIME_BATCHES("autorelease", @autoreleasepool, objc_autorelease(opaque(objc_retain(first))))
  TIME_BATCHES("return through the handshake", @autoreleasepool,
               objc_release(opaque(objc_retainAutoreleasedReturnValue(return_at_plus_zero(first)))))
  TIME("pool push + pop", objc_autoreleasePoolPop(objc_autoreleasePoolPush()))

  static id weak;
  objc_initWeak(&weak, first);
  TIME("weak store", objc_storeWeak(&weak, count % 2 ? first : second))
  TIME("weak load", objc_release(opaque(objc_loadWeakRetained(&weak))))
  TIME("life of a weakly referenced object", {
    id object = [[Item alloc] init];
    objc_storeWeak(&weak, object);
    [object release];
  })

  Item* holder = [[Item alloc] init];
  TIME("atomic set", holder.value = count % 2 ? first : second)
  holder.value = first;
  TIME_BATCHES("atomic get", @autoreleasepool,
               objc_release(opaque(objc_retainAutoreleasedReturnValue([holder value]))))

  TIME("associated set", objc_setAssociatedObject(holder, &weak, count % 2 ? first : second,
                                                  OBJC_ASSOCIATION_RETAIN_NONATOMIC))
  TIME_BATCHES("associated get", @autoreleasepool, objc_getAssociatedObject(holder, &weak))
}

typedef struct {
  double x, y, width, height;
} Rectangle;

@interface Framed : NSObject
@property Rectangle frame;
@end

@implementation Framed
@end

static void time_language(void) {
  Framed* object = [[Framed alloc] init];
  TIME("atomic struct get + set", object.frame = object.frame)
  TIME("@synchronized", @synchronized(object){})
  TIME("block copy + release", {
    __block int variable = 0;
    Block_release(Block_copy(^{
      variable += object != nil;
    }));
  })
  TIME(
      "@throw + @catch", @try { @throw object; } @catch (Framed* caught){})
}

#endif

static void* do_nothing(void* argument) { return argument; }

int main(int argc, char** argv) {
  if (argc > 1) filter = argv[1];
  pthread_t thread;
  if (pthread_create(&thread, NULL, do_nothing, NULL) != 0) return 1;
  pthread_join(thread, NULL);

  time_creation_and_messages();
#ifndef GCC_LIBOBJC
  time_ownership();
  time_language();
#endif
}
