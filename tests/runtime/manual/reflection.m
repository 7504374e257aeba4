// What the API says about compiled classes and protocols, and what it does with nil.
#include <dlfcn.h>

#include "../check.h"

@protocol Base <NSObject>
- (int)needed:(double)value;
@optional
+ (void)perhaps;
@end

@protocol Derived <Base>
@property(copy) NSString* title;
@property(class, readonly) int total;
@end

@protocol OnlyAdopted
@end

typedef struct {
  int count;
  union {
    char bytes[4];
    void* pointer;
  } content;
  unsigned bits : 3;
} Nested;

@interface Book : NSObject <Derived, OnlyAdopted> {
  char _initial;
  id _author;
}
@property(nonatomic, readonly, getter=isOpen) BOOL open;
@end

@implementation Book
@synthesize title = _title;
+ (int)total {
  return 0;
}
- (int)needed:(double)value {
  return (int)value;
}
- (const char*)take:(Nested)nested at:(inout Nested**)pointer with:(void (^)(int))block {
  return NULL;
}
@end

static void check_owned_text(char* actual, const char* expected) {
  CHECK_TEXT(actual, expected);
  free(actual);
}

static void test_ivars(void) {
  unsigned count;
  Ivar* ivars = class_copyIvarList([Book class], &count);
  CHECK(count == 4 && !ivars[4]);
  CHECK_TEXT(ivar_getName(ivars[0]), "_initial");
  CHECK_TEXT(ivar_getTypeEncoding(ivars[0]), "c");
  CHECK(ivar_getOffset(ivars[1]) == 16);
  free(ivars);
  CHECK(ivar_getOffset(class_getInstanceVariable([Book class], "isa")) == 0);

  Book* book = [Book new];
  id author = [NSObject new];
  Ivar ivar = object_setInstanceVariable(book, "_author", author);
  CHECK(object_getIvar(book, ivar) == author && [author retainCount] == 1);
  object_setIvar(book, ivar, nil);
  object_setIvarWithStrongDefault(book, ivar, author);
  CHECK([author retainCount] == 2);
  void* value = NULL;
  CHECK(object_getInstanceVariable(object_copy(book, 4096), "_author", &value) == ivar);
  CHECK(value == author && !object_getInstanceVariable(book, "absent", &value) && !value);
}

static void test_methods(void) {
  unsigned count;
  Method* methods = class_copyMethodList([Book class], &count);
  CHECK(count == 5 && !methods[5]);
  for (unsigned index = 0; index < count; ++index)
    CHECK(class_getInstanceMethod([Book class], method_getName(methods[index])) == methods[index]);
  free(methods);

  Method take = class_getInstanceMethod([Book class], @selector(take:at:with:));
  CHECK(method_getNumberOfArguments(take) == 5 && !method_copyArgumentType(take, 5));
  CHECK(!method_copyArgumentType(take, UINT_MAX));
  check_owned_text(method_copyReturnType(take), "r*");
  check_owned_text(method_copyArgumentType(take, 1), ":");
  check_owned_text(method_copyArgumentType(take, 2), @encode(Nested));
  check_owned_text(method_copyArgumentType(take, 3), "N^^{?}");
  check_owned_text(method_copyArgumentType(take, 4), "@?");
  char buffer[4] = "xxx";
  method_getArgumentType(take, 0, buffer, sizeof buffer);
  CHECK(memcmp(buffer, "@\0\0", 4) == 0);
  method_getReturnType(take, buffer, sizeof buffer);
  CHECK_TEXT(buffer, "r*");

  Method equal = class_getInstanceMethod([Book class], @selector(isEqual:));
  CHECK_TEXT(method_getTypeEncoding(equal), "c24@0:8@16");
  CHECK(method_getDescription(equal)->name == @selector(isEqual:));
  CHECK(method_getDescription(take)->types == method_getTypeEncoding(take));
  CHECK(!class_addMethod([Book class], @selector(needed:), method_getImplementation(take), ""));

  CHECK(sel_registerName("needed:") == @selector(needed:) && sel_isMapped(@selector(needed:)));
  CHECK(sel_isEqual(sel_getUid("dealloc"), @selector(dealloc)) &&
        !sel_isMapped((SEL) "unheard of"));
}

static void test_properties(void) {
  objc_property_t title = class_getProperty([Book class], "title");
  CHECK_TEXT(property_getAttributes(title), "T@\"NSString\",C,V_title");
  check_owned_text(property_copyAttributeValue(title, "V"), "_title");
  check_owned_text(property_copyAttributeValue(title, "C"), "");
  CHECK(!property_copyAttributeValue(title, "N"));

  const objc_property_attribute_t given[] = {
      {"T", "{pair<int, int>=ii}"}, {"N", ""}, {"long", "x"}};
  CHECK(class_addProperty([Book class], "pair", given, 3));
  CHECK(!class_addProperty([Book class], "pair", given, 3));
  unsigned count;
  objc_property_attribute_t* found =
      property_copyAttributeList(class_getProperty([Book class], "pair"), &count);
  CHECK(count == 3 && !found[3].name);
  for (unsigned index = 0; index < count; ++index) {
    CHECK_TEXT(found[index].name, given[index].name);
    CHECK_TEXT(found[index].value, given[index].value);
  }
  free(found);
  class_replaceProperty([Book class], "title", given + 1, 1);
  CHECK_TEXT(property_getAttributes(title), "N");

  objc_property_t* properties = class_copyPropertyList([Book class], &count);
  CHECK_TEXT(property_getName(properties[0]), "pair");
  CHECK_TEXT(property_getName(properties[1]), "open");
  free(properties);
}

static void test_protocols(void) {
  Protocol* derived = @protocol(Derived);
  CHECK(objc_getProtocol("Derived") == derived && objc_getProtocol("OnlyAdopted"));
  CHECK(objc_getProtocol("NSObject") == @protocol(NSObject));
  CHECK_TEXT(object_getClassName(derived), "Protocol");
  CHECK([NSObject conformsToProtocol:@protocol(NSObject)] &&
        [Book conformsToProtocol:@protocol(Base)]);
  CHECK(![NSObject conformsToProtocol:derived] && [@"" conformsToProtocol:@protocol(NSCopying)]);
  CHECK(protocol_conformsToProtocol(derived, @protocol(NSObject)));
  CHECK(!protocol_conformsToProtocol(@protocol(Base), derived));
  CHECK(protocol_isEqual(derived, derived) && !protocol_isEqual(derived, @protocol(Base)));

  CHECK_TEXT(protocol_getMethodDescription(derived, @selector(needed:), YES, YES).types,
             "i24@0:8d16");
  CHECK(protocol_getMethodDescription(derived, @selector(perhaps), NO, NO).name == @selector
        (perhaps));
  CHECK(!protocol_getMethodDescription(derived, @selector(perhaps), YES, NO).name);
  CHECK(protocol_getMethodDescription(derived, @selector(hash), YES, YES).name);
  CHECK(protocol_getProperty(derived, "title", YES, YES) &&
        protocol_getProperty(derived, "total", YES, NO));

  unsigned count;
  struct objc_method_description* methods =
      protocol_copyMethodDescriptionList(@protocol(NSObject), YES, YES, &count);
  CHECK(count == 19);
  for (unsigned index = 0; index < count; ++index)
    CHECK([NSObject instancesRespondToSelector:methods[index].name]);
  free(methods);
  Protocol** list = protocol_copyProtocolList(derived, &count);
  CHECK(count == 1 && list[0] == @protocol(Base));
  free(list);
  list = class_copyProtocolList([Book class], &count);
  CHECK(count == 2 && list[0] == derived && !list[2]);
  free(list);
  free(protocol_copyPropertyList(derived, &count));
  CHECK(count == 1);
  free(objc_copyProtocolList(&count));
  CHECK(count >= 5);
}

static void test_class_lists(void) {
  unsigned count;
  Class* classes = objc_copyClassList(&count);
  CHECK((int)count == objc_getClassList(NULL, 0) && !classes[count]);
  int books = 0;
  for (unsigned index = 0; index < count; ++index) {
    CHECK(objc_getClass(class_getName(classes[index])) == classes[index]);
    books += classes[index] == [Book class];
  }
  CHECK(books == 1);
  free(classes);

  const char** names = objc_copyClassNamesForImage(class_getImageName([Book class]), &count);
  CHECK(count == 1 && strcmp(names[0], "Book") == 0);
  free(names);
  free(objc_copyImageNames(&count));
  CHECK(count == 2 && strstr(class_getImageName([NSObject class]), "libnanozone-objc"));
  CHECK_ABORTS("class 'Absent' not found", objc_getRequiredClass("Absent"));
}

static objc_hook_getClass previous_hook;

static BOOL find_alias(const char* name, Class* result) {
  if (strcmp(name, "Alias") != 0) return previous_hook(name, result);
  *result = [Book class];
  return YES;
}

static void test_class_search(void) {
  objc_setHook_getClass(find_alias, &previous_hook);
  CHECK(objc_getClass("Alias") == [Book class] && !objc_getClass("Absent"));

  objc_registerClassPair(objc_allocateClassPair([Book class], "Novel", 0));
  void (^note_class)(Class, BOOL*) = ^(Class cls, BOOL* stop) {
    note(class_getName(cls));
  };
  objc_enumerateClasses(NULL, "B", @protocol(Base), [NSObject class], note_class);
  objc_enumerateClasses(NULL, NULL, @protocol(NSCopying), Nil, note_class);
  objc_enumerateClasses(OBJC_DYNAMIC_CLASSES, NULL, @protocol(Base), Nil, note_class);
  void* runtime = dlopen(class_getImageName([NSObject class]), RTLD_LAZY);
  objc_enumerateClasses(runtime, "NST", nil, [NSNumber class], note_class);
  objc_enumerateClasses(runtime, NULL, nil, Nil, ^(Class cls, BOOL* stop) {
    note("once");
    *stop = YES;
  });
  CHECK_NOTES("Book Novel NSTaggedPointerNumber once");
}

static void test_nil_arguments(void) {
  unsigned count = 1;
  CHECK_TEXT(class_getName(Nil), "nil");
  CHECK_TEXT(object_getClassName(nil), "nil");
  CHECK_TEXT(protocol_getName(nil), "nil");
  CHECK_TEXT(sel_getName(NULL), "<null selector>");
  CHECK(!object_getClass(nil) && !object_setClass(nil, [Book class]) && !object_isClass(nil));
  CHECK(!object_copy(nil, 0) && !object_dispose(nil) && !object_getIndexedIvars(nil));
  CHECK(!object_getIvar(nil, NULL) && !object_setInstanceVariable(nil, "isa", NULL));
  CHECK(!objc_getClass(NULL) && !objc_getClass("Absent") && !objc_getMetaClass("Absent"));
  CHECK(!class_getSuperclass(Nil) && !class_isMetaClass(Nil) && !class_getInstanceSize(Nil));
  CHECK(!class_createInstance(Nil, 0) && !objc_constructInstance(Nil, &count) && !objc_alloc(Nil));
  CHECK(!objc_alloc_init(Nil) && !class_getVersion(Nil) && !class_getImageName(Nil));
  CHECK(!class_getInstanceMethod(Nil, @selector(init)) &&
        !class_getClassMethod([Book class], NULL));
  CHECK(!class_getMethodImplementation(Nil, @selector(init)) &&
        !class_respondsToSelector(Nil, NULL));
  CHECK(!class_getInstanceVariable(Nil, "isa") && !class_getProperty([Book class], NULL));
  CHECK(!class_addMethod(Nil, @selector(init), (IMP)free, "") && !class_addProtocol(Nil, nil));
  CHECK(!class_conformsToProtocol([Book class], nil) && !class_addIvar(Nil, "x", 1, 0, "c"));
  CHECK(!method_getName(NULL) && !method_getImplementation(NULL) && !method_getTypeEncoding(NULL));
  CHECK(!method_getNumberOfArguments(NULL) && !method_copyReturnType(NULL));
  CHECK(!ivar_getName(NULL) && !ivar_getOffset(NULL) && !sel_registerName(NULL));
  CHECK(!protocol_conformsToProtocol(nil, nil) && !protocol_getProperty(nil, "x", YES, YES));
  CHECK(!objc_getAssociatedObject(nil, NULL) && !objc_getProtocol(NULL));
  CHECK(!class_copyIvarList(Nil, &count) && count++ == 0);
  CHECK(!class_copyMethodList(Nil, &count) && count++ == 0);
  CHECK(!class_copyPropertyList(Nil, &count) && count++ == 0);
  CHECK(!class_copyProtocolList(Nil, &count) && count++ == 0);
  CHECK(!protocol_copyProtocolList(nil, &count) && count++ == 0);
  CHECK(!protocol_copyMethodDescriptionList(nil, YES, YES, &count) && count++ == 0);
  CHECK(!property_copyAttributeList(NULL, &count) && count == 0);
}

int main(void) {
  test_ivars();
  test_methods();
  test_properties();
  test_protocols();
  test_class_lists();
  test_class_search();
  test_nil_arguments();
}
