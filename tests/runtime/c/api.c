// Classes and protocols built through the API. Compiled by GCC, as C and as C++.
#include <nanozone/nanozone.h>
#include <objc/message.h>
#include <objc/objc-arc.h>

#include "../check.h"

static Ivar count_ivar;

static long bump(id self, SEL selector, long amount) {
  (void)selector;
  return *(long*)((char*)self + ivar_getOffset(count_ivar)) += amount;
}

static id ask(void* receiver, const char* name) {
  id (*send)(void*, SEL) = (id(*)(void*, SEL))objc_msgSend;
  return send(receiver, sel_registerName(name));
}

static long send_bump(id receiver, long amount) {
  long (*send)(id, SEL, long) = (long (*)(id, SEL, long))objc_msgSend;
  return send(receiver, sel_registerName("bump:"), amount);
}

static Class make_counter(Class superclass, const char* name) {
  Class cls = objc_allocateClassPair(superclass, name, 16);
  CHECK(class_addIvar(cls, "flag", 1, 0, "c") && class_addIvar(cls, "count", 8, 3, "q"));
  CHECK(!class_addIvar(cls, "flag", 1, 0, "c") && !class_addIvar(cls, "vast", SIZE_MAX, 0, "?"));
  CHECK(class_addMethod(cls, sel_registerName("bump:"), (IMP)bump, "q@:q"));
  CHECK(!objc_getClass(name));
  objc_registerClassPair(cls);
  CHECK(objc_getClass(name) == cls && !objc_allocateClassPair(superclass, name, 0));
  CHECK(!class_addIvar(cls, "late", 1, 0, "c") && class_getInstanceSize(cls) == 24);
  CHECK(object_getIndexedIvars((id)cls) == (char*)cls + 40);
  count_ivar = class_getInstanceVariable(cls, "count");
  return cls;
}

static void test_class_pairs(void) {
  Class cls = make_counter(objc_getClass("NSObject"), "Counter");
  id counter = ask(cls, "new");
  CHECK(nanozone_owner(counter) == NANOZONE_OWNER_NANO);
  CHECK(send_bump(counter, 2) == 2 && send_bump(counter, 3) == 5);
  id watcher;
  objc_initWeak(&watcher, counter);
  objc_release(counter);
  CHECK(!objc_loadWeakRetained(&watcher));
  class_setVersion(cls, 3);
  CHECK(class_getVersion(cls) == 3);

  Class child = objc_allocateClassPair(cls, "Child", 0);
  objc_registerClassPair(child);
  objc_disposeClassPair(cls);  // refused, with a warning
  CHECK(objc_getClass("Counter") == cls &&
        class_respondsToSelector(child, sel_registerName("bump:")));
  CHECK(class_setSuperclass(child, objc_getClass("NSObject")) == cls);
  CHECK(!class_respondsToSelector(child, sel_registerName("bump:")));
  objc_disposeClassPair(cls);
  CHECK(!objc_getClass("Counter"));

  Class root = make_counter(Nil, "Counter");
  Class meta = object_getClass((id)root);
  CHECK(object_getClass((id)meta) == meta && class_getSuperclass(meta) == root);
  counter = class_createInstance(root, 0);
  CHECK(send_bump(counter, 4) == 4);
  object_dispose(counter);
  objc_disposeClassPair(root);
  CHECK(!objc_getClass("Counter"));
}

static void test_protocols(void) {
  SEL selector = sel_registerName("bump:");
  const objc_property_attribute_t type = {"T", "q"};
  Protocol* protocol = objc_allocateProtocol("Bumping");
  protocol_addMethodDescription(protocol, selector, "q@:q", NO, YES);
  protocol_addProperty(protocol, "count", &type, 1, YES, YES);
  protocol_addProtocol(protocol, objc_getProtocol("NSCopying"));
  CHECK(!objc_getProtocol("Bumping"));
  objc_registerProtocol(protocol);
  CHECK(objc_getProtocol("Bumping") == protocol && !objc_allocateProtocol("Bumping"));
  CHECK_TEXT(protocol_getMethodDescription(protocol, selector, NO, YES).types, "q@:q");
  CHECK_TEXT(property_getAttributes(protocol_getProperty(protocol, "count", YES, YES)), "Tq");

  Class child = objc_getClass("Child");
  CHECK(class_addProtocol(child, protocol) && !class_addProtocol(child, protocol));
  CHECK(class_conformsToProtocol(child, objc_getProtocol("NSCopying")));
}

// Any text at all may be given as a type encoding.
static void test_malformed_encodings(void) {
  const char letters[] = "{}[]()^@?<>\"=b12ir-";
  unsigned seed = 3;
  for (int round = 0; round < 2000; ++round) {
    char types[12] = {0};
    for (int index = rand_r(&seed) % 12; index--;) types[index] = letters[rand_r(&seed) % 19];
    Class cls = objc_allocateClassPair(Nil, "Odd", 0);
    class_addMethod(cls, sel_registerName("odd"), (IMP)bump, types);
    Method method = class_getInstanceMethod(cls, sel_registerName("odd"));
    for (unsigned index = method_getNumberOfArguments(method); index--;) {
      char* type = method_copyArgumentType(method, index);
      CHECK(strstr(types, type));
      free(type);
    }
    objc_disposeClassPair(cls);
  }
}

int main(void) {
  void* block = calloc(1, 1);
  CHECK(nanozone_owner(block) == NANOZONE_OWNER_NANO);
  free(block);
  test_class_pairs();
  test_protocols();
  test_malformed_encodings();
  return 0;
}
