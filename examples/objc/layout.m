// Prints where a class's ivars lie, the padding between them, and the size of an instance.
#import <Foundation/Foundation.h>
#import <malloc/malloc.h>
#import <objc/runtime.h>

// Declared ivars keep their order. The compiler sorts those of properties by size.
@interface Sample : NSObject {
  BOOL first;
  double second;
}
@property BOOL flag;
@property double real;
@property int whole;
@property short small;
@end

@implementation Sample
@end

// Enough for scalars and pointers.
static ptrdiff_t size_of(const char* type) {
  if (strchr("cCB", *type)) return 1;
  if (strchr("sS", *type)) return 2;
  return strchr("iIf", *type) ? 4 : 8;
}

static void print_padding(ptrdiff_t from, ptrdiff_t to) {
  if (from < to) printf("%6td %4td  (padding)\n", from, to - from);
}

// Returns the offset after the last ivar.
static ptrdiff_t print_ivars(Class cls) {
  if (!cls) return 0;
  ptrdiff_t end = print_ivars(class_getSuperclass(cls));
  unsigned count;
  Ivar* ivars = class_copyIvarList(cls, &count);
  for (unsigned index = 0; index < count; ++index) {
    const ptrdiff_t offset = ivar_getOffset(ivars[index]);
    const ptrdiff_t size = size_of(ivar_getTypeEncoding(ivars[index]));
    print_padding(end, offset);
    printf("%6td %4td  %s\n", offset, size, ivar_getName(ivars[index]));
    end = offset + size;
  }
  free(ivars);
  return end;
}

int main(void) {
  Sample* sample = [Sample new];
  const size_t size = class_getInstanceSize([Sample class]);
  puts("offset size  ivar");
  print_padding(print_ivars([Sample class]), (ptrdiff_t)size);
  printf("instance size %zu, malloc_size %zu\n", size, malloc_size((__bridge void*)sample));
}
