/* Reflection, with the names and meanings of Apple's <objc/runtime.h>.
 *
 * A function with "copy" in its name returns memory for the caller to free(). Lists end with a
 * null entry, and an empty one is NULL. The count pointers may be NULL. */
#ifndef OBJC_RUNTIME_H
#define OBJC_RUNTIME_H

#include <objc/objc.h>
#include <stdarg.h>
#include <sys/types.h>

typedef struct objc_method* Method;
typedef struct objc_ivar* Ivar;
typedef struct objc_category* Category;
typedef struct objc_property* objc_property_t;
#ifdef __OBJC__
@class Protocol;
#else
typedef struct objc_object Protocol;
#endif

struct objc_method_description {
  SEL name;
  char* types;
};

typedef struct {
  const char* name;
  const char* value;
} objc_property_attribute_t;

/* Objects */
OBJC_EXPORT Class object_getClass(id object);
OBJC_EXPORT Class object_setClass(id object, Class cls);
OBJC_EXPORT BOOL object_isClass(id object);
OBJC_EXPORT id object_getIvar(id object, Ivar ivar);
OBJC_EXPORT void object_setIvar(id object, Ivar ivar, id value);
OBJC_EXPORT void object_setIvarWithStrongDefault(id object, Ivar ivar, id value);
OBJC_EXPORT Ivar object_getInstanceVariable(id object, const char* name,
                                            void** value) OBJC_ARC_UNAVAILABLE;
OBJC_EXPORT Ivar object_setInstanceVariable(id object, const char* name,
                                            void* value) OBJC_ARC_UNAVAILABLE;
OBJC_EXPORT Ivar object_setInstanceVariableWithStrongDefault(id object, const char* name,
                                                             void* value) OBJC_ARC_UNAVAILABLE;
OBJC_EXPORT id object_copy(id object, size_t extra_bytes) OBJC_ARC_UNAVAILABLE;
OBJC_EXPORT id object_dispose(id object) OBJC_ARC_UNAVAILABLE;
OBJC_EXPORT OBJC_RETURNS_RETAINED id class_createInstance(Class cls, size_t extra_bytes);
OBJC_EXPORT id objc_constructInstance(Class cls, void* zeroed_bytes) OBJC_ARC_UNAVAILABLE;
OBJC_EXPORT void* objc_destructInstance(id object) OBJC_ARC_UNAVAILABLE;

/* Finding classes */
OBJC_EXPORT Class objc_getClass(const char* name);
OBJC_EXPORT Class objc_getMetaClass(const char* name);
OBJC_EXPORT Class objc_lookUpClass(const char* name);
OBJC_EXPORT Class objc_getRequiredClass(const char* name);
OBJC_EXPORT int objc_getClassList(OBJC_UNRETAINED Class* buffer, int capacity);
OBJC_EXPORT OBJC_UNRETAINED Class* objc_copyClassList(unsigned* count);
OBJC_EXPORT const char** objc_copyImageNames(unsigned* count);
OBJC_EXPORT const char** objc_copyClassNamesForImage(const char* image, unsigned* count);
OBJC_EXPORT const char* class_getImageName(Class cls);

/* Visits the classes of an image, given by its dlopen handle, that pass every filter that is not
 * NULL. A NULL image is the caller's. */
#define OBJC_DYNAMIC_CLASSES ((const void*)-1)
#ifdef __BLOCKS__
OBJC_EXPORT void objc_enumerateClasses(const void* image, const char* name_prefix,
                                       Protocol* conforming_to, Class subclassing,
                                       __attribute__((noescape)) void (^block)(Class, BOOL* stop));
#endif

/* The hook is asked for a class that is not found by name. It should fall back on the previous. */
typedef BOOL (*objc_hook_getClass)(const char* name, OBJC_UNRETAINED Class* result);
OBJC_EXPORT void objc_setHook_getClass(objc_hook_getClass hook, objc_hook_getClass* previous);

/* Classes */
OBJC_EXPORT const char* class_getName(Class cls);
OBJC_EXPORT BOOL class_isMetaClass(Class cls);
OBJC_EXPORT Class class_getSuperclass(Class cls);
OBJC_EXPORT Class class_setSuperclass(Class cls, Class superclass);
OBJC_EXPORT int class_getVersion(Class cls);
OBJC_EXPORT void class_setVersion(Class cls, int version);
OBJC_EXPORT size_t class_getInstanceSize(Class cls);

/* Making classes */
OBJC_EXPORT Class objc_allocateClassPair(Class superclass, const char* name, size_t extra_bytes);
OBJC_EXPORT void objc_registerClassPair(Class cls);
OBJC_EXPORT void objc_disposeClassPair(Class cls);

/* Instance variables */
OBJC_EXPORT Ivar class_getInstanceVariable(Class cls, const char* name);
OBJC_EXPORT Ivar class_getClassVariable(Class cls, const char* name);
OBJC_EXPORT Ivar* class_copyIvarList(Class cls, unsigned* count);
OBJC_EXPORT BOOL class_addIvar(Class cls, const char* name, size_t size, uint8_t log2_alignment,
                               const char* types);
OBJC_EXPORT const uint8_t* class_getIvarLayout(Class cls);
OBJC_EXPORT const uint8_t* class_getWeakIvarLayout(Class cls);
OBJC_EXPORT void class_setIvarLayout(Class cls, const uint8_t* layout);
OBJC_EXPORT void class_setWeakIvarLayout(Class cls, const uint8_t* layout);
OBJC_EXPORT const char* ivar_getName(Ivar ivar);
OBJC_EXPORT const char* ivar_getTypeEncoding(Ivar ivar);
OBJC_EXPORT ptrdiff_t ivar_getOffset(Ivar ivar);

/* Methods */
OBJC_EXPORT Method class_getInstanceMethod(Class cls, SEL name);
OBJC_EXPORT Method class_getClassMethod(Class cls, SEL name);
OBJC_EXPORT IMP class_getMethodImplementation(Class cls, SEL name);
OBJC_EXPORT IMP class_getMethodImplementation_stret(Class cls, SEL name);
OBJC_EXPORT BOOL class_respondsToSelector(Class cls, SEL name);
OBJC_EXPORT Method* class_copyMethodList(Class cls, unsigned* count);
OBJC_EXPORT BOOL class_addMethod(Class cls, SEL name, IMP imp, const char* types);
OBJC_EXPORT IMP class_replaceMethod(Class cls, SEL name, IMP imp, const char* types);
OBJC_EXPORT SEL method_getName(Method method);
OBJC_EXPORT IMP method_getImplementation(Method method);
OBJC_EXPORT IMP method_setImplementation(Method method, IMP imp);
OBJC_EXPORT void method_exchangeImplementations(Method first, Method second);
OBJC_EXPORT const char* method_getTypeEncoding(Method method);
OBJC_EXPORT struct objc_method_description* method_getDescription(Method method);
OBJC_EXPORT unsigned method_getNumberOfArguments(Method method);
OBJC_EXPORT char* method_copyReturnType(Method method);
OBJC_EXPORT char* method_copyArgumentType(Method method, unsigned index);
OBJC_EXPORT void method_getReturnType(Method method, char* buffer, size_t size);
OBJC_EXPORT void method_getArgumentType(Method method, unsigned index, char* buffer, size_t size);
OBJC_EXPORT BOOL sel_isEqual(SEL first, SEL second);

/* The block takes self and then the method's arguments, without the selector. */
OBJC_EXPORT IMP imp_implementationWithBlock(id block);
OBJC_EXPORT id imp_getBlock(IMP imp);
OBJC_EXPORT BOOL imp_removeBlock(IMP imp);

/* Properties */
OBJC_EXPORT objc_property_t class_getProperty(Class cls, const char* name);
OBJC_EXPORT objc_property_t* class_copyPropertyList(Class cls, unsigned* count);
OBJC_EXPORT BOOL class_addProperty(Class cls, const char* name,
                                   const objc_property_attribute_t* attributes, unsigned count);
OBJC_EXPORT void class_replaceProperty(Class cls, const char* name,
                                       const objc_property_attribute_t* attributes, unsigned count);
OBJC_EXPORT const char* property_getName(objc_property_t property);
OBJC_EXPORT const char* property_getAttributes(objc_property_t property);
OBJC_EXPORT objc_property_attribute_t* property_copyAttributeList(objc_property_t property,
                                                                  unsigned* count);
OBJC_EXPORT char* property_copyAttributeValue(objc_property_t property, const char* name);

/* Protocols */
OBJC_EXPORT Protocol* objc_getProtocol(const char* name);
OBJC_EXPORT Protocol* OBJC_UNRETAINED* objc_copyProtocolList(unsigned* count);
OBJC_EXPORT BOOL class_conformsToProtocol(Class cls, Protocol* protocol);
OBJC_EXPORT Protocol* OBJC_UNRETAINED* class_copyProtocolList(Class cls, unsigned* count);
OBJC_EXPORT BOOL class_addProtocol(Class cls, Protocol* protocol);
OBJC_EXPORT const char* protocol_getName(Protocol* protocol);
OBJC_EXPORT BOOL protocol_isEqual(Protocol* protocol, Protocol* other);
OBJC_EXPORT BOOL protocol_conformsToProtocol(Protocol* protocol, Protocol* other);
OBJC_EXPORT Protocol* OBJC_UNRETAINED* protocol_copyProtocolList(Protocol* protocol,
                                                                 unsigned* count);
OBJC_EXPORT struct objc_method_description protocol_getMethodDescription(Protocol* protocol,
                                                                         SEL name, BOOL required,
                                                                         BOOL instance);
OBJC_EXPORT struct objc_method_description* protocol_copyMethodDescriptionList(Protocol* protocol,
                                                                               BOOL required,
                                                                               BOOL instance,
                                                                               unsigned* count);
OBJC_EXPORT objc_property_t protocol_getProperty(Protocol* protocol, const char* name,
                                                 BOOL required, BOOL instance);
OBJC_EXPORT objc_property_t* protocol_copyPropertyList(Protocol* protocol, unsigned* count);
OBJC_EXPORT objc_property_t* protocol_copyPropertyList2(Protocol* protocol, unsigned* count,
                                                        BOOL required, BOOL instance);

/* Making protocols */
OBJC_EXPORT Protocol* objc_allocateProtocol(const char* name);
OBJC_EXPORT void objc_registerProtocol(Protocol* protocol);
OBJC_EXPORT void protocol_addMethodDescription(Protocol* protocol, SEL name, const char* types,
                                               BOOL required, BOOL instance);
OBJC_EXPORT void protocol_addProtocol(Protocol* protocol, Protocol* addition);
OBJC_EXPORT void protocol_addProperty(Protocol* protocol, const char* name,
                                      const objc_property_attribute_t* attributes, unsigned count,
                                      BOOL required, BOOL instance);

/* Associated objects */
typedef uintptr_t objc_AssociationPolicy;
enum {
  OBJC_ASSOCIATION_ASSIGN = 0,
  OBJC_ASSOCIATION_RETAIN_NONATOMIC = 1,
  OBJC_ASSOCIATION_COPY_NONATOMIC = 3,
  OBJC_ASSOCIATION_RETAIN = 01401,
  OBJC_ASSOCIATION_COPY = 01403
};
OBJC_EXPORT void objc_setAssociatedObject(id object, const void* key, id value,
                                          objc_AssociationPolicy policy);
OBJC_EXPORT id objc_getAssociatedObject(id object, const void* key);
OBJC_EXPORT void objc_removeAssociatedObjects(id object);

/* Weak references */
OBJC_EXPORT id objc_loadWeak(id* location);
OBJC_EXPORT id objc_storeWeak(id* location, id object);

/* Handlers. NULL restores the default, which reports the fault and aborts. */
OBJC_EXPORT void objc_enumerationMutation(id collection);
OBJC_EXPORT void objc_setEnumerationMutationHandler(void (*handler)(id collection));
/* These get a message that nothing else took, with its arguments, as a method would. */
OBJC_EXPORT void objc_setForwardHandler(void* handler, void* stret_handler);
/* What the handler returns is the result of the +alloc that found no memory. */
OBJC_EXPORT void _objc_setBadAllocHandler(id (*handler)(Class cls));

/* Type encodings */
#define _C_ID '@'
#define _C_CLASS '#'
#define _C_SEL ':'
#define _C_CHR 'c'
#define _C_UCHR 'C'
#define _C_SHT 's'
#define _C_USHT 'S'
#define _C_INT 'i'
#define _C_UINT 'I'
#define _C_LNG 'l'
#define _C_ULNG 'L'
#define _C_LNG_LNG 'q'
#define _C_ULNG_LNG 'Q'
#define _C_INT128 't'
#define _C_UINT128 'T'
#define _C_FLT 'f'
#define _C_DBL 'd'
#define _C_LNG_DBL 'D'
#define _C_BFLD 'b'
#define _C_BOOL 'B'
#define _C_VOID 'v'
#define _C_UNDEF '?'
#define _C_PTR '^'
#define _C_CHARPTR '*'
#define _C_ATOM '%'
#define _C_ARY_B '['
#define _C_ARY_E ']'
#define _C_UNION_B '('
#define _C_UNION_E ')'
#define _C_STRUCT_B '{'
#define _C_STRUCT_E '}'
#define _C_VECTOR '!'
#define _C_COMPLEX 'j'
#define _C_ATOMIC 'A'
#define _C_CONST 'r'
#define _C_IN 'n'
#define _C_INOUT 'N'
#define _C_OUT 'o'
#define _C_BYCOPY 'O'
#define _C_BYREF 'R'
#define _C_ONEWAY 'V'

#endif
