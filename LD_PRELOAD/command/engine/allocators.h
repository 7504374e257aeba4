#pragma once

#include <string>
#include <vector>

namespace nanozone::command {

inline const std::string kGlibc = "glibc";
inline const std::string kNanozone = "nanozone";

struct Allocator {
  std::string name;
  std::string library;
  // NAME=VALUE pairs that it runs with.
  std::vector<std::pair<std::string, std::string>> settings = {};
};

struct AllocatorChoice {
  std::vector<std::string> added;  // NAME=PATH; replaces an installed allocator of that name
  std::vector<std::string> only;   // names; empty means all
};

// glibc, nanozone, those in the loader's cache and the added ones, or else `only` in its order.
std::vector<Allocator> choose_allocators(const AllocatorChoice& choice);

}  // namespace nanozone::command
