// What operator new does when there is no memory, checked in a program and in a plugin.
#pragma once

#include <new>

#include "harness/check.h"

namespace blackbox {

inline int handler_calls = 0;

// The handler is called until it withdraws, and what it throws reaches the caller.
inline void check_failure_of(void* (*operator_new)(size_t), bool is_nothrow) {
  struct HandlersOwn : std::bad_alloc {};
  enum class End { kBlock, kNull, kBadAlloc, kHandlersOwn };
  const auto attempt = [&] {
    try {
      return operator_new(opaque(size_t{1} << 60)) == nullptr ? End::kNull : End::kBlock;
    } catch (const HandlersOwn&) {
      return End::kHandlersOwn;
    } catch (const std::bad_alloc&) {
      return End::kBadAlloc;
    }
  };
  CHECK(attempt() == (is_nothrow ? End::kNull : End::kBadAlloc));
  handler_calls = 0;
  std::set_new_handler([] {
    touch_each_band();
    if (++handler_calls == 3) std::set_new_handler(nullptr);
  });
  CHECK(attempt() == (is_nothrow ? End::kNull : End::kBadAlloc) && handler_calls == 3);
  std::set_new_handler([] { throw HandlersOwn(); });
  CHECK(attempt() == (is_nothrow ? End::kNull : End::kHandlersOwn));
  std::set_new_handler(nullptr);
}

inline void check_new_failures() {
  static constexpr std::align_val_t kLine{64};
  check_failure_of([](size_t size) { return operator new(size); }, false);
  check_failure_of([](size_t size) { return operator new[](size); }, false);
  check_failure_of([](size_t size) { return operator new(size, kLine); }, false);
  check_failure_of([](size_t size) { return operator new[](size, kLine); }, false);
  check_failure_of([](size_t size) { return operator new(size, std::nothrow); }, true);
  check_failure_of([](size_t size) { return operator new[](size, std::nothrow); }, true);
  check_failure_of([](size_t size) { return operator new(size, kLine, std::nothrow); }, true);
  check_failure_of([](size_t size) { return operator new[](size, kLine, std::nothrow); }, true);
}

}  // namespace blackbox
