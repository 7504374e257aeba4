// Foundation's functions: NSLog, and names to and from strings.
#include <objc/objc-arc.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <ctime>

#include "foundation/foundation.h"

using namespace nanozone::objc;

OBJC_EXPORT void NSLogv(id format, va_list arguments) {
  const int saved_errno = errno;
  void* pool = objc_autoreleasePoolPush();
  const std::string message = format_text(utf8_of(format), arguments);
  objc_autoreleasePoolPop(pool);

  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  tm local;
  char date[32];
  {
    // The C library's time-zone lock is not safe across fork(); this one is held then.
    Guard guard(runtime_lock);
    strftime(date, sizeof date, "%F %T", localtime_r(&now.tv_sec, &local));
  }
  std::string line = format_text("%s.%03ld %s[%d:%d] ", date, now.tv_nsec / 1'000'000,
                                 program_invocation_short_name, getpid(), gettid());
  line.append(message).append(message.ends_with('\n') ? "" : "\n");
  fwrite(line.data(), 1, line.size(), stderr);  // in one piece, so threads' lines do not mix
  errno = saved_errno;
}

OBJC_EXPORT void NSLog(id format, ...) {
  va_list arguments;
  va_start(arguments, format);
  NSLogv(format, arguments);
  va_end(arguments);
}

OBJC_EXPORT id NSStringFromSelector(SEL selector) {
  return selector ? make_string(sel_getName(selector)) : nil;
}

OBJC_EXPORT id NSStringFromClass(Class cls) { return cls ? make_string(cls->name()) : nil; }

OBJC_EXPORT id NSStringFromProtocol(Protocol* protocol) {
  return protocol ? make_string(protocol_getName(protocol)) : nil;
}

OBJC_EXPORT SEL NSSelectorFromString(id name) {
  return name ? sel_registerName(utf8_of(name).c_str()) : nullptr;
}

OBJC_EXPORT Class NSClassFromString(id name) {
  return name ? objc_getClass(utf8_of(name).c_str()) : Nil;
}

OBJC_EXPORT Protocol* NSProtocolFromString(id name) {
  return name ? objc_getProtocol(utf8_of(name).c_str()) : nil;
}
