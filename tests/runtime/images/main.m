// Classes in an executable, a shared library and plugins.
#include <dlfcn.h>

#include "../check.h"
#include "shape.h"

@protocol OnlyAdopted
@end

@interface Square : Shape <OnlyAdopted>
@property char mark;
@property long double area;
@end
@implementation Square
+ (void)load {
  record("Square");
}
- (int)sides {
  return [super sides] + 4;
}
@end

// Nothing refers to these two, so a linker that collects garbage is tempted.
@interface OnlyByName : NSObject
@end
@implementation OnlyByName
@end

@implementation NSString (Sides)
- (int)sides {
  return 2;
}
@end

static void test_sliding(void) {
  Square* square = [Square new];
  square.mark = 'm';
  square.area = 2;
  CHECK([square isIntact] && square.mark == 'm' && square.area == 2);
  const ptrdiff_t offset = ivar_getOffset(class_getInstanceVariable([Square class], "_area"));
  CHECK(offset >= 45 && offset % 16 == 0 && class_getInstanceSize([Square class]) == offset + 16UL);
}

static void test_plugins(const char* plugin_path, const char* bare_path) {
  Shape* shape = [Shape new];
  CHECK([shape sides] == 0 && !objc_getClass("Triangle"));
  void* plugin = dlopen(plugin_path, RTLD_NOW);
  CHECK(plugin && dlclose(plugin) == 0);
  CHECK([shape sides] == -1 && [[objc_getClass("Triangle") new] sides] == 3);
  CHECK(dlopen(plugin_path, RTLD_NOW));
  CHECK_TEXT(recorded(), "Shape library Square Triangle Shape(Plugin) alloc");
  CHECK(dlopen(bare_path, RTLD_LAZY) && [(id)objc_getClass("Bare") sides] == 9);
}

static void test_copied_symbols(void) {
  const pid_t process = getpid();
  int (^block)(void) = [^{
    return process;
  } copy];
  @try {
    @throw(id) block;
  } @catch (id thrown) {
    CHECK(((int (^)(void))thrown)() == process);
  }
  CHECK(class_getMethodImplementation([Shape class], @selector(absent)) == _objc_msgForward);
}

static __attribute__((noinline)) id make_shape(void) { return [Shape new]; }

static void test_handshake(void) {
  @autoreleasepool {
    for (size_t round = strlen(recorded()); round--;) {  // a loop may keep callees in registers
      __weak id watcher;
      {
        NS_VALID_UNTIL_END_OF_SCOPE id shape = make_shape();
        watcher = shape;
      }
      CHECK(watcher == nil);
    }
  }
}

int main(int argc, char** argv) {
  CHECK(argc == 3);
  CHECK_TEXT(recorded(), "Shape library Square");
  CHECK(library_protocol() == @protocol(Drawable) && library_selector() == @selector(sides));
  CHECK(objc_getClass("OnlyByName") && objc_getProtocol("OnlyAdopted") && [@"" sides] == 2);
  test_sliding();
  test_copied_symbols();
  test_handshake();
  test_plugins(argv[1], argv[2]);
}
