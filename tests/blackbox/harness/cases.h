// A table of named cases, each run in a process of its own with a time-out. Results are TAP.
//
//   PROGRAM [--preload LIBRARY] [PREFIX...]   runs the cases whose names start so, on that library
//                                             or on glibc; "slow/" cases only if a prefix asks
//   PROGRAM --list                            names them all
//   PROGRAM --here NAME                       runs one in this process, for a debugger
//
// BLACKBOX_SECONDS replaces the time-out.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "harness/check.h"

namespace blackbox {

struct Case {
  std::string name;
  std::function<void()> body;
  // If any, the case must abort with one of these faults, at the address it gave expect_fault_at.
  std::vector<std::string> faults = {};
};

void add_case(Case added);

// Adds cases as a file is loaded, under one prefix.
struct Cases {
  Cases(const std::string& prefix, std::initializer_list<Case> cases);
};

int run_cases(int argc, char** argv);

void expect_fault_at(const void* address);

// For conditions that must hold from a process's first instruction: makes them, and starts the
// case again. Returns only in the new process.
void restart_after(const std::function<void()>& set_up);

// Ends the case with the result of another program. Skips it if that is not installed.
[[noreturn]] void become(std::vector<std::string> command);

}  // namespace blackbox
