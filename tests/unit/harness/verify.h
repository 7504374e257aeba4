// A check that any thread may make, in programs with or without Catch2.
#pragma once

#include <cstdio>
#include <cstdlib>

#define VERIFY(condition) ((condition) ? void() : whitebox::die(__FILE__, __LINE__, #condition))

namespace whitebox {

[[noreturn]] inline void die(const char* file, int line, const char* condition) {
  fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
  abort();
}

}  // namespace whitebox
