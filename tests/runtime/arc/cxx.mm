// Objective-C++: C++ ivars and properties, and exceptions in both directions.
#include <objc/objc-exception.h>

#include <exception>
#include <initializer_list>

#include "../tracked.h"

namespace {

const char* failing_part;

template <char kName>
struct Part {
  Part() {
    const char event[] = {'+', kName, 0};
    if (failing_part && *failing_part == kName) throw 7;
    note(event);
  }
  Part(const Part&) { note("copy"); }
  Part& operator=(const Part&) {
    note("assign");
    return *this;
  }
  ~Part() {
    const char event[] = {'-', kName, 0};
    note(event);
  }
};

}  // namespace

@interface Base : Tracked
@property Part<'a'> part;
@end
@implementation Base
@end

@interface Middle : Base
@end
@implementation Middle
@end

@interface Derived : Middle {
  Part<'b'> _second;
}
@end
@implementation Derived
@end

@interface Failure : NSObject
@end
@implementation Failure
- (NSString*)description {
  return @"the disk is full";
}
@end

@interface Unrelated : NSObject
@end
@implementation Unrelated
@end

namespace {

void test_ivars() {
  [Derived new].name = "dealloc";
  CHECK_NOTES("+a +b dealloc -b -a");

  failing_part = "b";
  const unsigned blocks = heap_use().blocks_in_use;
  try {
    (void)[Derived alloc];
  } catch (int) {
    note("caught");
  }
  CHECK_NOTES("+a -a caught");
  CHECK(heap_use().blocks_in_use == blocks);
  failing_part = nullptr;

  {
    NS_VALID_UNTIL_END_OF_SCOPE Base* base = [Base new];
    base.part = base.part;
    CHECK(strstr(notes, "copy") && strstr(notes, "assign"));
  }
  notes[0] = 0;

  {
    __block Part<'v'> variable;
    void (^block)() = [^{
      (void)variable;
    } copy];
    block();
  }
  CHECK_NOTES("+v copy -v -v");
}

[[gnu::noinline]] void throw_through_cxx(id exception) {
  Part<'f'> frame;
  @throw exception;
}

void test_catching() {
  @try {
    @try {
      throw_through_cxx([Failure new]);
    } @catch (Unrelated*) {
      note("wrong");
    } @catch (Failure* failure) {
      note("failure");
      @throw;
    } @finally {
      note("finally");
    }
  } @catch (NSObject* object) {
    note(object_getClassName(object));
  }
  CHECK_NOTES("+f -f failure finally Failure");

  for (id thrown :
       { static_cast<id>(nil), static_cast<id>(@1), static_cast<id>([Failure class]) }) {
    @try {
      @throw thrown;
    } @catch (Failure*) {
      note("wrong");
    } @catch (id exception) {
      note(exception == thrown ? "id" : "changed");
    }
  }
  CHECK_NOTES("id id id");

  @autoreleasepool {
    @try {
      @throw new_tracked("released");
    } @catch (id) {
      note("caught");
    }
  }
  CHECK_NOTES("caught released");
}

void test_crossing() {
  std::exception_ptr saved;
  try {
    @throw [Failure new];
  } catch (const char*) {
    note("wrong");
  } catch (const std::exception&) {
    note("wrong");
  } catch (Failure* failure) {
    note("c++");
    saved = std::current_exception();
  } @
  try {
    std::rethrow_exception(saved);
  } @catch (Failure*) {
    note("again");
  }
  try {
    @try {
      throw 3;
    } @catch (id) {
      note("wrong");
    } @finally {
      note("finally");
    }
  } catch (int) {
    note("int");
  }
  CHECK_NOTES("c++ again finally int");

  in_threads(1, ^(int) {
    @try {
      pthread_exit(nullptr);
    } @finally {
      note("exiting");
    }
  });
  CHECK_NOTES("exiting");

  id lock = [NSObject new];
  @try {
    @synchronized(lock) {
      @throw lock;
    }
  } @catch (id) {
    in_threads(1, ^(int) {
      @synchronized(lock) {
        note("unlocked");
      }
    });
  }
  CHECK_NOTES("unlocked");
}

void test_uncaught() {
  CHECK_ABORTS("uncaught exception of class Failure: the disk is full", @throw [Failure new]);
  CHECK_ABORTS("terminate called after throwing an instance of 'int'", throw 1);
  objc_setUncaughtExceptionHandler([](id exception) { NSLog(@"handler saw %@", exception); });
  CHECK_ABORTS("handler saw 5", @throw @5);
}

}  // namespace

int main() {
  test_ivars();
  test_catching();
  test_crossing();
  test_uncaught();
}
