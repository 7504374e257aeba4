// The allocator's state is global, so each case that uses it runs in a child process. The parent
// never starts it. Only REQUIRE's failures reach the parent.
#pragma once

#include <functional>
#include <string>

#include "harness/fake_kernel.h"
#include "support/catch.h"

#undef CHECK
#undef CHECK_FALSE

namespace whitebox {

// Runs `body` on a fresh fake kernel with an empty environment: once for each of 4, 16 and 64 KiB
// pages, as far as the real pages are no larger.
void on_each_page_size(const std::function<void()>& body);
void on_smallest_pages(const std::function<void()>& body);
// In a copy of this process, which it leaves as it was.
void in_child(const std::function<void()>& body);
size_t number_from_child(const std::function<size_t()>& body);
// What `body` wrote to stderr before it aborted, in such a copy; empty if it did not abort.
std::string last_words(const std::function<void()>& body);

}  // namespace whitebox

#define WHITEBOX_JOIN(a, b) a##b
#define WHITEBOX_BODY(line) WHITEBOX_JOIN(isolated_body_, line)
#define ISOLATED_CASE(name, tags)                                                 \
  static void WHITEBOX_BODY(__LINE__)();                                          \
  TEST_CASE(name, tags) { whitebox::on_each_page_size(WHITEBOX_BODY(__LINE__)); } \
  static void WHITEBOX_BODY(__LINE__)()
