// A mix of everything: it must leak nothing, and go on working in a child forked at any moment.
#include <semaphore.h>
#include <stdatomic.h>

#include "../check.h"

@interface Item : NSObject
@property(strong) id value;
@property(weak) id parent;
@property(copy) NSString* (^describe)(void);
@end
@implementation Item
@end

static Item* shared;

static void use_everything(int round) {
  @autoreleasepool {
    Item* item = [Item new];
    __block NSString* text = [NSString stringWithFormat:@"élément %d %@", round, @(round + 0.5)];
    __weak Item* weak_item = item;
    item.parent = shared;
    item.describe = ^{
      return [text stringByAppendingString:weak_item.description];
    };
    item.value = [item.describe() dataUsingEncoding:NSUTF8StringEncoding];
    objc_setAssociatedObject(item, notes, text, OBJC_ASSOCIATION_COPY);
    shared.value = item;
    @try {
      @synchronized(shared) {
        if (round % 16 == 0) @throw shared.value;
      }
    } @catch (Item* thrown) {
      CHECK(thrown.parent == shared);
    }
    if (round % 64 != 0) return;

    id references[300];
    __weak id watchers[300];
    for (int count = 0; count < 300; ++count) watchers[count] = references[count] = item;
    char name[64];
    snprintf(name, sizeof name, "Item%p_%d", (void*)pthread_self(), getpid());
    __unsafe_unretained Class cls = objc_allocateClassPair([Item class], name, 8);
    class_addIvar(cls, "extra", 8, 3, "q");
    IMP imp = imp_implementationWithBlock(^(id self) {
      return text;
    });
    class_addMethod(cls, @selector(description), imp, "@@:");
    class_addProperty(cls, "extra", NULL, 0);
    class_addProtocol(cls, @protocol(NSCopying));
    objc_registerClassPair(cls);
    objc_setAssociatedObject(cls, notes, item, OBJC_ASSOCIATION_RETAIN);
    @autoreleasepool {
      CHECK([[cls new] description] == text);
    }
    objc_disposeClassPair(cls);
    imp_removeBlock(imp);
  }
}

static malloc_statistics_t run(int rounds) {
  in_threads(3, ^(int index) {
    for (int round = 0; round < rounds; ++round) use_everything(round);
  });
  shared.value = nil;
  return heap_use();
}

static void test_leaks(void) {
  // Method caches and the C library's own state reach their final size. Tables that only shrink
  // when nearly empty account for the slack, which is far less than a byte a round.
  const malloc_statistics_t before = run(2000);
  const malloc_statistics_t after = run(20000);
  CHECK(after.blocks_in_use <= before.blocks_in_use + 2);
  CHECK(after.size_in_use <= before.size_in_use + 2048);
}

static sem_t initializing, forked;
static pid_t parent_process;

@interface Slow : NSObject
@end
@implementation Slow
+ (void)initialize {
  note("initialize");
  if (getpid() != parent_process) return;
  @synchronized(self) {
    sem_post(&initializing);
    sem_wait(&forked);
  }
}
@end

static void test_fork(void) {
  static atomic_bool done;
  in_threads(3, ^(int index) {
    for (int round = 0; index != 0 && !done; ++round) use_everything(round);
    for (int child = 0; index == 0 && child < 30; ++child) CHECK_PRINTS("", use_everything(0));
    done = true;
  });

  parent_process = getpid();
  sem_init(&initializing, 0, 0);
  sem_init(&forked, 0, 0);
  in_threads(2, ^(int index) {
    if (index == 0) return (void)[Slow class];
    sem_wait(&initializing);
    CHECK_PRINTS(
        "", @synchronized([Slow class]) { CHECK_NOTES("initialize initialize"); });
    sem_post(&forked);
  });
}

int main(void) {
  shared = [Item new];
  test_leaks();
  test_fork();
}
