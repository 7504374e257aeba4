// Metaclasses, lazy realization, +load, +initialize and categories.
#include <nanozone/nanozone.h>
#include <semaphore.h>

#include "../check.h"

@interface Person : NSObject
- (int)age;
@end
@interface Student : Person
@end
@interface Unused : NSObject
@end

// In the file before its superclass, to show that the order is not the file's.
@implementation Student (Early)
+ (void)load {
  note("Student(Early)");
}
@end

@implementation Student
+ (void)load {
  note("Student");
}
@end

@implementation Person
+ (void)load {
  note("Person");
}
+ (void)initialize {
  note(class_getName(self));
}
- (int)age {
  return 1;
}
@end

@implementation Unused
@end

@protocol Named
@end
@interface Person (Named) <Named>
@property(readonly) int letters;
@property(class, readonly) int population;
@end
#pragma clang diagnostic ignored "-Wobjc-protocol-method-implementation"
@implementation Person (Named)
- (int)age {
  return 2;
}
- (int)letters {
  return 3;
}
+ (int)population {
  return 4;
}
@end

@implementation NSObject (Everywhere)
- (int)everywhere {
  return 5;
}
@end

__attribute__((constructor(101))) static void constructor(void) { note("constructor"); }

// The words of a class that has never been sent a message.
extern void* unused_class[5] __asm__("OBJC_CLASS_$_Unused");

extern void* person_class[5] __asm__("OBJC_CLASS_$_Person");

// The start of class_rw_t.
struct Writable {
  uint64_t flags;
  void *ro, *ext, *first_subclass, *next_sibling;
};

static void test_laziness(void) {
  const struct Writable* person = person_class[4];  // made early, for +load
  CHECK(nanozone_owner(person) == NANOZONE_OWNER_NANO && person->ext);
  CHECK(person->first_subclass == objc_getClass("Student"));

  void* const compiled_data = unused_class[4];
  const uint32_t* ro = compiled_data;
  CHECK(ro[2] == 8 && nanozone_owner(compiled_data) == NANOZONE_OWNER_NONE);
  CHECK((void*)[Unused class] == unused_class);
  CHECK(nanozone_owner(unused_class[4]) == NANOZONE_OWNER_NANO);
  const struct Writable* unused = unused_class[4];
  CHECK(unused->ro == compiled_data && !unused->ext && unused->next_sibling);
  CHECK(unused_class[0] == objc_getMetaClass("Unused") && unused_class[1] == [NSObject class]);
}

static void check_method_list(Class cls, ptrdiff_t entry_size, bool writable) {
  unsigned count;
  Method* methods = class_copyMethodList(cls, &count);
  char* last = (char*)methods[count - 1];
  CHECK(last - (char*)methods[count - 2] == entry_size);
  free(methods);
  // The kernel refuses to read into memory that is read-only.
  int ends[2];
  CHECK(pipe(ends) == 0 && write(ends[1], last, 1) == 1);
  CHECK((read(ends[0], last, 1) == 1) == writable);
}

static void test_metaclasses(void) {
  Class root_meta = object_getClass([NSObject class]);
  Class meta = object_getClass([Student class]);
  CHECK(class_isMetaClass(meta) && !class_isMetaClass([Student class]));
  CHECK(object_getClass(meta) == root_meta && object_getClass(root_meta) == root_meta);
  CHECK(class_getSuperclass(meta) == object_getClass([Person class]));
  CHECK(class_getSuperclass(root_meta) == [NSObject class] && ![NSObject superclass]);

  id root_class = [NSObject class];
  id person_class = [Person class];
  CHECK([root_class isKindOfClass:root_class] && ![root_class isMemberOfClass:root_class]);
  CHECK(![person_class isKindOfClass:person_class] && ![person_class isMemberOfClass:person_class]);
  CHECK([[NSObject new] isKindOfClass:root_class] && [[NSObject new] isMemberOfClass:root_class]);
  CHECK([[Person new] isKindOfClass:person_class] && [[Person new] isMemberOfClass:person_class]);
  CHECK([[Student new] isKindOfClass:person_class] &&
        ![[Student new] isMemberOfClass:person_class]);
  CHECK([Student isSubclassOfClass:person_class] && ![Person isSubclassOfClass:[Student class]]);
}

static void test_categories(void) {
  Student* student = [Student new];
  CHECK([student age] == 2 && student.letters == 3 && Student.population == 4);
  CHECK([student everywhere] == 5 && [(id)[Student class] everywhere] == 5);
  CHECK([student conformsToProtocol:@protocol(Named)]);
  CHECK(class_getProperty([Student class], "letters"));
  CHECK(class_getProperty(objc_getMetaClass("Person"), "population"));
}

@interface Disguised : Person
@end
@implementation Disguised
- (Class)class {
  return [Student class];
}
@end

@interface Cyclic : NSObject
@end
@interface CyclicChild : Cyclic
@end
@implementation Cyclic
+ (void)initialize {
  note("begin");
  [[CyclicChild new] release];
  note("end");
}
@end
@implementation CyclicChild
+ (void)initialize {
  note("child");
}
@end

@interface Thrower : NSObject
@end
@implementation Thrower
+ (void)initialize {
  note("throw");
  @throw @"from +initialize";
}
@end

NS_ROOT_CLASS @interface OwnRoot { Class isa; }
@end
@implementation OwnRoot
+ (id)alloc {
  return class_createInstance(self, 0);
}
- (id)init {
  note("own init");
  return self;
}
@end

static void test_initialize(void) {
  [CyclicChild class];
  CHECK_NOTES("begin child end");
  @try {
    [Thrower class];
  } @catch (id exception) {
    note("caught");
  }
  in_threads(1, ^(int index) {
    [Thrower class];
    [CyclicChild new];
  });
  CHECK_NOTES("throw caught");

  object_dispose([[OwnRoot alloc] init]);
  CHECK_NOTES("own init");
}

@interface Shelf : NSObject
@property(retain) id item;
@end
@implementation Shelf
@end

static Shelf* shelf;
static id weak_item;
static void (^read_item)(void);
static sem_t published;

// Its +initialize publishes an instance, and reads it back while another thread is reading it.
@interface Publisher : NSObject
@end
@implementation Publisher
+ (void)initialize {
  if (!read_item) return;
  id item = [[self new] autorelease];
  shelf.item = item;
  objc_setAssociatedObject(shelf, notes, item, OBJC_ASSOCIATION_RETAIN);
  objc_storeWeak(&weak_item, item);
  sem_post(&published);
  usleep(20000);
  read_item();
}
@end

@interface OwnWeakLoads : Publisher
@end
@implementation OwnWeakLoads
- (BOOL)retainWeakReference {
  note("retainWeakReference");
  return [super retainWeakReference];
}
@end

static void read_during_initialize(Class superclass, void (^read)(void)) {
  read_item = nil;
  Class cls = objc_allocateClassPair([superclass class], "Fresh", 0);
  objc_registerClassPair(cls);
  read_item = read;
  shelf = [Shelf new];
  sem_init(&published, 0, 0);
  in_threads(2, ^(int index) {
    if (index == 0) return (void)[cls class];
    sem_wait(&published);
    read();
  });
}

// A reader that waited for +initialize with a lock held would deadlock.
static void test_reads_during_initialize(void) {
  Class plain = objc_getClass("Publisher");
  CHECK_PRINTS("", read_during_initialize(plain, ^{
                 CHECK(shelf.item);
               }));
  CHECK_PRINTS("", read_during_initialize(plain, ^{
                 CHECK(objc_getAssociatedObject(shelf, notes));
               }));
  CHECK_PRINTS("", read_during_initialize(plain, ^{
                 CHECK(objc_loadWeak(&weak_item));
               }));
  void (^load)(void) = ^{
    CHECK(objc_loadWeak(&weak_item));
    note("loaded");
  };
  CHECK_PRINTS("", read_during_initialize([OwnWeakLoads class], load),
               CHECK_NOTES("retainWeakReference loaded retainWeakReference loaded"));
}

int main(void) {
  CHECK_NOTES("Person Student Student(Early) constructor");
  test_laziness();
  objc_getClass("Student");
  CHECK_NOTES("");
  [Student class];
  CHECK_NOTES("Person Student");  // an inherited +initialize runs for each class
  check_method_list([NSObject class], 12, false);
  check_method_list(object_getClass([Person class]), 24, true);
  test_metaclasses();
  test_categories();
  test_initialize();
  test_reads_during_initialize();
  CHECK([[Disguised new] isKindOfClass:[Student class]]);
}
