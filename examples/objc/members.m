// Lists a class's ivars, properties and methods. Takes a class name, such as NSString.
#import <Foundation/Foundation.h>
#import <objc/runtime.h>

@interface Book : NSObject
@property(readonly, copy) NSString* title;
@end

@implementation Book
+ (instancetype)untitled {
  return [self new];
}
@end

static void print_methods(Class cls, char sign) {
  unsigned count;
  Method* methods = class_copyMethodList(cls, &count);
  for (unsigned index = 0; index < count; ++index) {
    printf("method   %c%s %s\n", sign, sel_getName(method_getName(methods[index])),
           method_getTypeEncoding(methods[index]));
  }
  free(methods);
}

int main(int argc, char** argv) {
  Class cls = objc_getClass(argc > 1 ? argv[1] : "Book");
  if (!cls) {
    fprintf(stderr, "there is no class %s\n", argv[1]);
    return 1;
  }

  unsigned count;
  Ivar* ivars = class_copyIvarList(cls, &count);
  for (unsigned index = 0; index < count; ++index)
    printf("ivar     %s %s\n", ivar_getName(ivars[index]), ivar_getTypeEncoding(ivars[index]));
  free(ivars);

  objc_property_t* properties = class_copyPropertyList(cls, &count);
  for (unsigned index = 0; index < count; ++index) {
    printf("property %s %s\n", property_getName(properties[index]),
           property_getAttributes(properties[index]));
  }
  free(properties);

  print_methods(object_getClass(cls), '+');
  print_methods(cls, '-');
}
