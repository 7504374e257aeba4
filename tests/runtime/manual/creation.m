// Sizes, the isa word, the ways through +alloc, and reference counts.
#include <nanozone/nanozone.h>

#include "../tracked.h"

#define DEFINE(name, super, ...) \
  @interface name : super        \
  __VA_ARGS__                    \
  @end                           \
  @implementation name           \
  @end
#define FOUR_PROPERTIES  \
  @property BOOL flag;   \
  @property double real; \
  @property int whole;   \
  @property short small;

// clang-format off
DEFINE(Empty, NSObject)
DEFINE(Two, NSObject, @property BOOL flag; @property double real;)
DEFINE(Four, NSObject, FOUR_PROPERTIES)
DEFINE(FourIvars, NSObject, { BOOL flag; double real; int whole; short small; })
DEFINE(DoubleFirst, NSObject, { double a; BOOL b; } FOUR_PROPERTIES)
DEFINE(BoolFirst, NSObject, { BOOL b; double a; } FOUR_PROPERTIES)
DEFINE(Mixed, NSObject, @property NSInteger a; @property(copy) NSString* b; @property long c;
       @property char d; @property char e;)
DEFINE(Huge, NSObject, { @public char bytes[70000]; })
DEFINE(Categorized, NSObject)
DEFINE(Late, NSObject)
DEFINE(LateChild, Late)
DEFINE(Mocked, NSObject)
// clang-format on

static void check_size(Class cls, size_t instance_size, size_t block_size) {
  id object = [[cls alloc] init];
  CHECK(class_getInstanceSize(cls) == instance_size);
  CHECK(malloc_size(object) == block_size);
  CHECK(nanozone_owner(object) == NANOZONE_OWNER_NANO);
  for (size_t index = sizeof(Class); index < instance_size; ++index)
    CHECK(((char*)object)[index] == 0);
  memset((char*)object + sizeof(Class), 0xff, instance_size - sizeof(Class));
  [object release];
}

static ptrdiff_t offset_in_four(const char* name) {
  return ivar_getOffset(class_getInstanceVariable([Four class], name));
}

static void test_sizes(void) {
  check_size([NSObject class], 8, 16);
  check_size([Empty class], 8, 16);
  check_size([Two class], 24, 32);
  check_size([Four class], 24, 32);
  check_size([FourIvars class], 32, 32);
  check_size([DoubleFirst class], 32, 32);
  check_size([BoolFirst class], 40, 48);
  check_size([Mixed class], 40, 48);
  CHECK(offset_in_four("_flag") == 8 && offset_in_four("_real") == 16);
  CHECK(offset_in_four("_whole") == 12 && offset_in_four("_small") == 10);

  [Huge class];
  Huge* huge = [Huge new];
  CHECK(malloc_size(huge) >= 70008 && huge->bytes[69999] == 0);
  [huge release];

  id roomy = class_createInstance([Two class], 100);
  CHECK(malloc_size(roomy) == 128 && object_getIndexedIvars(roomy) == (char*)roomy + 24);
  object_dispose(roomy);
}

static void test_isa(void) {
  id object = [Empty alloc];
  CHECK([object init] == object);
  const uintptr_t word = *(uintptr_t*)object;
  CHECK((word & 1) && (word >> 47 & 0x3f) == 0x3b);
  CHECK((word & 0x00007ffffffffff8) == (uintptr_t)[Empty class]);
  [object retain];
  CHECK(object_setClass(object, [Late class]) == [Empty class]);
  CHECK([object class] == [Late class] && [object retainCount] == 2);
}

@interface OwnAlloc : NSObject
@end
@implementation OwnAlloc
+ (id)alloc {
  note("alloc");
  return [super alloc];
}
+ (id)allocWithZone:(NSZone*)zone {
  note("zone");
  return [super allocWithZone:zone];
}
- (id)init {
  note("init");
  return [super init];
}
@end

@implementation Categorized (Alloc)
+ (id)allocWithZone:(NSZone*)zone {
  note("category");
  return (id)[OwnAlloc alloc];
}
@end

static id added_alloc(Class cls, SEL selector) {
  note(sel_getName(selector));
  return class_createInstance(cls, 0);
}

static id noting_init(id self, SEL selector) {
  note(sel_getName(selector));
  return self;
}

static void noting_dealloc(id self, SEL selector) {
  note(sel_getName(selector));
  object_dispose(self);
}

static void test_overrides(void) {
  for (int round = 0; round < 2; ++round) {  // before and after +initialize
    [[[OwnAlloc alloc] init] release];
    CHECK_NOTES("alloc zone init");
    [[OwnAlloc new] release];
    CHECK_NOTES("alloc zone init");
    [[OwnAlloc allocWithZone:NULL] release];
    CHECK_NOTES("zone");
    [[[Categorized alloc] init] release];
    CHECK_NOTES("category alloc zone init");
    [[LateChild new] release];
    CHECK_NOTES("");
  }

  class_addMethod(objc_getMetaClass("Late"), @selector(alloc), (IMP)added_alloc, "@@:");
  class_addMethod([Late class], @selector(init), (IMP)noting_init, "@@:");
  class_addMethod([Late class], @selector(dealloc), (IMP)noting_dealloc, "v@:");
  [[[LateChild alloc] init] release];
  CHECK_NOTES("alloc init dealloc");

  // NSObject's methods are in the read-only form.
  Method method = class_getClassMethod([NSObject class], @selector(allocWithZone:));
  IMP original = method_setImplementation(method, (IMP)added_alloc);
  [[Empty alloc] release];
  CHECK_NOTES("allocWithZone:");
  CHECK(method_setImplementation(method, original) == (IMP)added_alloc);
  [[Empty alloc] release];
  CHECK_NOTES("");
}

// As mocking libraries do, to replace the class methods of one class.
static void test_replaced_metaclass(void) {
  Class mock = objc_allocateClassPair([Mocked class], "Mock", 0);
  objc_registerClassPair(mock);
  Class original = object_setClass([Mocked class], object_getClass(mock));
  class_addMethod(object_getClass(mock), @selector(alloc), (IMP)added_alloc, "@@:");
  [[Mocked alloc] release];
  [[Mocked new] release];
  CHECK_NOTES("alloc alloc");
  object_setClass([Mocked class], original);
  [[Mocked alloc] release];
  CHECK_NOTES("");
}

static id note_failure(Class cls) {
  note(class_getName(cls));
  return nil;
}

static void test_failure(void) {
  CHECK(class_createInstance([Empty class], SIZE_MAX) == nil);
  CHECK(class_createInstance([Empty class], SIZE_MAX / 2) == nil);

  Class vast = objc_allocateClassPair([NSObject class], "Vast", 0);
  CHECK(class_addIvar(vast, "bytes", 2000000000, 0, "?"));
  objc_registerClassPair(vast);
  const struct rlimit limit = {1 << 30, 1 << 30};
  CHECK_ABORTS("attempt to allocate object of class 'Vast' failed", setrlimit(RLIMIT_AS, &limit),
               [vast alloc]);
  _objc_setBadAllocHandler(note_failure);
  CHECK_PRINTS("", setrlimit(RLIMIT_AS, &limit), CHECK([vast new] == nil), CHECK_NOTES("Vast"));
}

static void count_up_and_down(Tracked* object) {
  for (NSUInteger count = 1; count < 3000; ++count) {
    CHECK([object retainCount] == count);
    [object retain];
  }
  for (NSUInteger count = 3000; count > 1; --count) {
    CHECK([object retainCount] == count);
    [object release];
  }
  CHECK_NOTES("");
  [object release];
  CHECK_NOTES("gone");
}

static void test_counts(void) {
  count_up_and_down(new_tracked("gone"));

  // An object put together by hand has no room for a count.
  Tracked* plain = calloc(1, class_getInstanceSize([Tracked class]));
  *(Class*)plain = [Tracked class];
  plain.name = "gone";
  __weak id watcher = plain;
  count_up_and_down(plain);
  CHECK(watcher == nil);

  long storage[4] = {0};
  id placed = objc_constructInstance([Two class], storage);
  CHECK([placed class] == [Two class] && objc_destructInstance(placed) == storage);
}

int main(void) {
  test_sizes();
  test_isa();
  test_overrides();
  test_replaced_metaclass();
  test_counts();
  test_failure();
}
