// A library that includes no header at all.
__attribute__((objc_root_class))
@interface Bare
@end

@implementation Bare
+ (int)sides {
  return 9;
}
@end
