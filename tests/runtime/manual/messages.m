// Calling conventions, nil, super, resolution, forwarding and the cache.
#include <complex.h>
#include <immintrin.h>

#include "../check.h"

typedef struct {
  long values[5];
} Big;
typedef struct {
  double x, y;
} Pair;

@interface Target : NSObject
@end

@implementation Target
+ (void)initialize {
  // Runs in the middle of a send, and must not disturb its arguments.
  char text[64];
  snprintf(text, sizeof text, "%f %f", 1.5, 2.5);
  if (__builtin_cpu_supports("avx")) __asm__ volatile("vzeroall" ::: "xmm0", "xmm1", "xmm2");
}
+ (double)a:(int)a b:(long)b c:(char)c d:(short)d e:(long)e x:(double)x y:(float)y z:(Pair)z {
  return (double)(a + 10 * b + 100 * c + 1000 * d + 10000 * e) + x + y + z.x * z.y;
}
+ (double)sum:(int)count, ... {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--) sum += va_arg(list, double);
  va_end(list);
  return sum;
}
- (Big)big:(long)seed {
  return (Big){{seed, 2, 3, 4, (long)self}};
}
- (Pair)pair {
  return (Pair){1, 2};
}
- (long double)longDouble {
  return 1.25L;
}
- (long double complex)longComplex {
  return 1 + 2 * I;
}
- (long)twice:(long)value {
  return 2 * value;
}
@end

@interface Child : Target
@end
@implementation Child
- (Big)big:(long)seed {
  return [super big:seed + 1];
}
- (long)twice:(long)value {
  return [super twice:value] + 1;
}
@end

static void test_conventions(void) {
  for (int round = 0; round < 2; ++round) {  // a miss, then a hit
    CHECK([Target a:1 b:2 c:3 d:4 e:5 x:0.5 y:0.25F z:(Pair){2, 0.0625}] == 54321.875);
    CHECK([Child sum:3, 1.0, 2.0, 4.0] == 7);
    Child* child = [Child new];
    const Big big = [child big:6];
    CHECK(big.values[0] == 7 && big.values[4] == (long)child && [child twice:4] == 9);
    CHECK([child pair].y == 2 && [child longDouble] == 1.25L && cimagl([child longComplex]) == 2);

    struct objc_super target = {child, [Target class]};
    CHECK(((long (*)(void*, SEL, long))objc_msgSendSuper)(&target, @selector(twice:), 4) == 8);
    CHECK(((Big(*)(void*, SEL, long))objc_msgSendSuper_stret)(&target, @selector(big:), 6)
              .values[0] == 6);
    Method twice = class_getInstanceMethod([Target class], @selector(twice:));
    CHECK(((long (*)(id, Method, long))method_invoke)(child, twice, 5) == 10);
    Method make_big = class_getInstanceMethod([Target class], @selector(big:));
    CHECK(((Big(*)(id, Method, long))method_invoke_stret)(child, make_big, 5).values[0] == 5);
  }
}

__attribute__((target("avx"))) static double top_lane(id self, SEL selector, __m256d vector) {
  return vector[3];
}

__attribute__((target("avx"))) static void test_wide_vectors(void) {
  Class fresh = objc_allocateClassPair([Target class], "Fresh", 0);
  class_addMethod(object_getClass(fresh), @selector(top:), (IMP)top_lane, "d@:?");
  objc_registerClassPair(fresh);
  CHECK(((double (*)(id, SEL, __m256d))objc_msgSend)(fresh, @selector(top:),
                                                     (__m256d){1, 2, 3, 4}) == 4);
}

static void test_nil(void) {
  Target* volatile nothing = nil;
  for (int round = 0; round < 10; ++round) {  // more than the x87 stack holds
    CHECK([nothing twice:3] == 0 && [nothing pair].x == 0 && [nothing pair].y == 0);
    CHECK([nothing big:1].values[0] == 0);
    CHECK([nothing longDouble] == 0 && [nothing longComplex] == 0);
  }
  CHECK([[Target new] longDouble] == 1.25L);
}

static long constant(id self, SEL selector) { return (long)strlen(sel_getName(selector)); }
static long negative(id self, SEL selector) { return -1; }
static long ask(id receiver, SEL selector) {
  return ((long (*)(id, SEL))objc_msgSend)(receiver, selector);
}

@interface Resolver : NSObject
@end
@implementation Resolver
+ (BOOL)resolveInstanceMethod:(SEL)selector {
  note(sel_getName(selector));
  return selector == @selector(lazy) && class_addMethod(self, selector, (IMP)constant, "q@:");
}
+ (BOOL)resolveClassMethod:(SEL)selector {
  note("class");
  return class_addMethod(object_getClass(self), selector, (IMP)negative, "q@:");
}
@end

static void test_resolution(void) {
  id object = [Resolver new];
  for (int round = 0; round < 2; ++round) {
    CHECK(ask(object, @selector(lazy)) == 4 && ask([Resolver class], @selector(lazy)) == -1);
    CHECK(![object respondsToSelector:@selector(absent)]);
  }
  CHECK_NOTES("lazy class absent");
  class_addMethod([Resolver class], @selector(absent), (IMP)constant, "q@:");
  CHECK(ask(object, @selector(absent)) == 6);
}

@interface Proxy : NSObject
@property(assign) id target;
@end
@implementation Proxy
- (id)forwardingTargetForSelector:(SEL)selector {
  return _target;
}
+ (id)forwardingTargetForSelector:(SEL)selector {
  return [Target class];
}
@end

@interface Picky : NSObject
@end
@implementation Picky
- (void)doesNotRecognizeSelector:(SEL)selector {
  @throw NSStringFromSelector(selector);
}
@end

static long handler(id self, SEL selector, long value) { return value + constant(self, selector); }
static Big stret_handler(id self, SEL selector, long value) { return (Big){{-value}}; }

static void test_forwarding(void) {
  Proxy* proxy = [Proxy new];
  Target* disguised = (id)proxy;
  proxy.target = [Target new];
  for (int round = 0; round < 2; ++round) {
    CHECK([disguised twice:4] == 8 && [disguised big:3].values[4] == (long)proxy.target);
    CHECK([disguised longDouble] == 1.25L && [(id)[Proxy class] sum:2, 1.0, 2.0] == 3);
  }
  IMP imp = class_getMethodImplementation([Proxy class], @selector(twice:));
  CHECK(imp == _objc_msgForward &&
        ((long (*)(id, SEL, long))imp)(proxy, @selector(twice:), 1) == 2);
  CHECK(class_getMethodImplementation_stret([Proxy class], @selector(big:)) ==
        _objc_msgForward_stret);

  proxy.target = nil;
  CHECK_ABORTS("-[Proxy twice:]: unrecognized selector sent to instance 0x", [disguised twice:1]);
  CHECK_ABORTS("-[Proxy big:]: unrecognized selector", [disguised big:1]);
  CHECK_ABORTS("+[Picky pair]: unrecognized selector sent to class", [(id)[Picky class] pair]);
  CHECK_ABORTS("-[NSTaggedPointerNumber pair]: unrecognized", [(id) @1 pair]);
  @try {
    [(id)[Picky new] pair];
  } @catch (NSString* name) {
    note(name.UTF8String);
  }
  CHECK_NOTES("pair");

  objc_setForwardHandler(handler, stret_handler);
  CHECK([disguised twice:100] == 106 && [disguised big:3].values[0] == -3);
  objc_setForwardHandler(NULL, NULL);
}

static SEL numbered(int number) {
  char name[32];
  snprintf(name, sizeof name, "method%d", number);
  return sel_registerName(name);
}

static BOOL needs_one_probe(Class cls, SEL selector) {
  const struct {
    void *isa, *superclass;
    SEL (*buckets)[2];
    uint32_t mask;
  }* layout = (void*)cls;
  return layout->buckets[(uintptr_t)sel_getName(selector) & layout->mask][0] == selector;
}

static void test_small_caches_keep_selectors_apart(void) {
  enum { kFirst = 1000, kPairs = 32 };
  int apart = 0;
  numbered(kFirst);
  for (int other = kFirst + 1; other <= kFirst + kPairs; ++other) {
    SEL pair[] = {numbered(kFirst), numbered(other)};
    Class cls = objc_allocateClassPair(Nil, "Pair", 0);
    for (int i = 0; i < 2; ++i) class_addMethod(cls, pair[i], (IMP)constant, "q@:");
    objc_registerClassPair(cls);
    id object = class_createInstance(cls, 0);
    for (int i = 0; i < 2; ++i) ask(object, pair[i]);
    apart += needs_one_probe(cls, pair[0]) && needs_one_probe(cls, pair[1]);
    object_dispose(object);
    objc_disposeClassPair(cls);
  }
  // One pair in sixteen agrees in all four low bits.
  CHECK(apart >= kPairs - kPairs / 16 - 1);
}

// Random changes and sends in a chain of classes, against a model.
static void test_cache_against_model(void) {
  enum { kDepth = 4, kSelectors = 300 };
  static IMP model[kDepth][kSelectors];
  Class chain[kDepth];
  id objects[kDepth];
  for (int level = 0; level < kDepth; ++level) {
    chain[level] = objc_allocateClassPair(level ? chain[level - 1] : [NSObject class],
                                          sel_getName(numbered(level)), 0);
    objc_registerClassPair(chain[level]);
    objects[level] = [chain[level] new];
  }
  unsigned seed = 1;
  for (int step = 0; step < 40000; ++step) {
    const int level = rand_r(&seed) % kDepth;
    const int number = rand_r(&seed) % kSelectors;
    SEL selector = numbered(number);
    if (rand_r(&seed) % 20 == 0) {
      IMP imp = rand_r(&seed) % 2 ? (IMP)constant : (IMP)negative;
      CHECK(class_replaceMethod(chain[level], selector, imp, "q@:") == model[level][number]);
      model[level][number] = imp;
    }
    IMP expected = NULL;
    for (int above = level; above >= 0 && !expected; --above) expected = model[above][number];
    CHECK([objects[level] respondsToSelector:selector] == (expected != NULL));
    if (expected)
      CHECK(ask(objects[level], selector) == ((long (*)(id, SEL))expected)(nil, selector));
  }
}

static void test_swizzling_retires_nothing(void) {
  Method twice = class_getInstanceMethod([Target class], @selector(twice:));
  Method hash = class_getInstanceMethod([NSObject class], @selector(hash));
  Child* child = [Child new];
  size_t bytes = 0;
  for (int round = 0; round < 5000; ++round) {
    method_exchangeImplementations(twice, hash);
    CHECK([child twice:1] == (round % 2 ? 3 : (long)child + 1));
    CHECK([child respondsToSelector:@selector(hash)]);
    if (round == 0) bytes = heap_use().size_in_use;
  }
  CHECK(heap_use().size_in_use == bytes);
}

static void test_blocks_as_methods(void) {
  Class cls = objc_allocateClassPair([Target class], "Blocky", 0);
  objc_registerClassPair(cls);
  Target* object = [cls new];
  for (long offset = 0; offset < 600; ++offset) {  // over two pages of stubs
    IMP imp = imp_implementationWithBlock(^(id self, long value) {
      return self == object ? value + offset : -1;
    });
    class_replaceMethod(cls, @selector(twice:), imp, "q@:q");
    CHECK([object twice:1] == 1 + offset);
  }
  IMP imp = imp_implementationWithBlock(^(id self, long value) {
    return (Big){{value, (long)self}};
  });
  class_addMethod(cls, @selector(big:), imp, "{?=[5q]}@:q");
  CHECK([object big:8].values[0] == 8 && [object big:8].values[1] == (long)object);
  CHECK(imp_getBlock(imp) && imp_removeBlock(imp) && !imp_getBlock(imp) && !imp_removeBlock(imp));
  CHECK(!imp_getBlock((IMP)constant) && !imp_getBlock(NULL));
}

int main(void) {
  test_conventions();
  if (__builtin_cpu_supports("avx")) test_wide_vectors();
  test_nil();
  test_resolution();
  test_forwarding();
  test_small_caches_keep_selectors_apart();
  test_cache_against_model();
  test_swizzling_retires_nothing();
  test_blocks_as_methods();
}
