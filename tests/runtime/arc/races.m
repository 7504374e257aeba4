// Races, also run under ThreadSanitizer.
#include <sched.h>
#include <stdatomic.h>

#include "../check.h"

enum { kRounds = 20000 };

@interface Canary : NSObject {
 @public
  long alive;
}
@end
@implementation Canary
- (id)init {
  alive = 1;
  return self;
}
- (void)dealloc {
  CHECK(alive == 1);
  alive = 0;
}
@end

typedef struct {
  long a, b, c, d;
} Quad;

@interface Shared : NSObject
@property(strong) Canary* canary;
@property Quad quad;
@end
@implementation Shared
- (int)one {
  return 1;
}
- (int)wrapper {
  return 0;
}
@end

static void check_alive(Canary* canary) { CHECK(!canary || canary->alive == 1); }

static void test_weak_load_against_release(void) {
  static __weak Canary* watched;
  in_threads(4, ^(int index) {
    for (int round = 0; round < 3 * kRounds; ++round) {
      if (index < 2) {
        NS_VALID_UNTIL_END_OF_SCOPE Canary* canary = [Canary new];
        watched = canary;
      } else {
        __weak Canary* copy = watched;
        check_alive(watched);
        check_alive(copy);
      }
    }
  });
  CHECK(watched == nil);
}

static void test_counts_across_the_side_table(void) {
  __weak Canary* watched;
  {
    NS_VALID_UNTIL_END_OF_SCOPE Canary* canary = [Canary new];
    watched = canary;
    in_threads(4, ^(int index) {
      for (int round = 0; round < kRounds / 100; ++round) {
        id references[300];
        for (int count = 0; count < 300; ++count) references[count] = canary;
        check_alive(references[round % 300]);
      }
    });
    CHECK(watched != nil);
  }
  CHECK(watched == nil);
}

static void test_properties_and_associations(void) {
  Shared* shared = [Shared new];
  in_threads(4, ^(int index) {
    for (long round = 0; round < kRounds; ++round) {
      if (index < 2) {
        shared.canary = [Canary new];
        shared.quad = (Quad){round, round, round, round};
        objc_setAssociatedObject(shared, notes, [Canary new], OBJC_ASSOCIATION_RETAIN);
      } else {
        check_alive(shared.canary);
        check_alive(objc_getAssociatedObject(shared, notes));
        const Quad quad = shared.quad;
        CHECK(quad.a == quad.d);
      }
    }
  });
}

static void test_synchronized(void) {
  id lock = [NSObject new];
  __block long total = 0;
  in_threads(6, ^(int index) {
    for (int round = 0; round < kRounds; ++round) {
      @synchronized(lock) {
        @synchronized(lock) {
          ++total;
        }
        if (round % 1000 == 0) sched_yield();
      }
    }
  });
  CHECK(total == 6L * kRounds);
}

static int two(__unsafe_unretained id self, SEL selector) { return 2; }

static int ask(id receiver, SEL selector) {
  return ((int (*)(id, SEL))objc_msgSend)(receiver, selector);
}

// While the cache grows and methods are exchanged, every send finds a right method, and a method
// is seen as soon as class_addMethod has returned.
static void test_swizzle_against_send(void) {
  enum { kAdded = 2000 };
  static SEL selectors[kAdded];
  static atomic_int published;
  Shared* shared = [Shared new];
  in_threads(3, ^(int index) {
    for (int count = 0; index == 0 && count < kAdded; ++count) {
      char name[32];
      snprintf(name, sizeof name, "added%d", count);
      selectors[count] = sel_registerName(name);
      CHECK(![shared respondsToSelector:selectors[count]]);
      class_addMethod([Shared class], selectors[count], (IMP)two, "i@:");
      method_exchangeImplementations(class_getInstanceMethod([Shared class], @selector(one)),
                                     class_getInstanceMethod([Shared class], @selector(wrapper)));
      atomic_store(&published, count + 1);
      if (count % 64 == 0) sched_yield();
    }
    for (unsigned seed = index, count = 0; count < kAdded;) {
      count = atomic_load(&published);
      CHECK((unsigned)[shared one] <= 1 && (unsigned)[shared wrapper] <= 1);
      if (count == 0) continue;
      CHECK(ask(shared, selectors[count - 1]) == 2);
      CHECK(ask(shared, selectors[rand_r(&seed) % count]) == 2);
    }
  });
}

static int initializations;  // plain, since +initialize must order all uses
static __unsafe_unretained Class early_child;

// Messages a subclass, which other threads must not use until this has returned.
static void slow_initialize(Class cls, SEL selector) {
  if (cls != early_child) {
    [early_child class];
    usleep(200);
  }
  ++initializations;
}

static void test_initialize_from_many_threads(void) {
  for (int round = 0; round < 40; ++round) {
    Class parent = objc_allocateClassPair([NSObject class], "Parent", 0);
    class_addMethod(object_getClass(parent), @selector(initialize), (IMP)slow_initialize, "v@:");
    objc_registerClassPair(parent);
    early_child = objc_allocateClassPair(parent, "Child", 0);
    objc_registerClassPair(early_child);
    initializations = 0;
    __unsafe_unretained Class unretained_parent = parent;
    in_threads(8, ^(int index) {
      CHECK([index % 2 ? unretained_parent : early_child new] && initializations == 2);
    });
    objc_disposeClassPair(early_child);
    objc_disposeClassPair(parent);
  }
}

static void test_shared_block_variables(void) {
  __block Canary* canary = [Canary new];
  void (^block)(void) = ^{
    check_alive(canary);
  };
  in_threads(4, ^(int index) {
    for (int round = 0; round < kRounds; ++round) {
      void (^inner)(void) = [^{
        block();
        check_alive(canary);
      } copy];
      inner();
    }
  });
}

int main(void) {
  test_weak_load_against_release();
  test_counts_across_the_side_table();
  test_properties_and_associations();
  test_synchronized();
  test_swizzle_against_send();
  test_initialize_from_many_threads();
  test_shared_block_variables();
}
