#include "engine/allocators.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <strings.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "engine/process.h"
#include "support/elf_file.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/text.h"

namespace nanozone::command {
namespace {

namespace fs = std::filesystem;

// Each allocator's libraries, the preferred one first.
constexpr std::pair<const char*, const char*> kKnownLibraries[] = {
    {"jemalloc", "libjemalloc.so"},
    {"gperftools", "libtcmalloc_minimal.so"},
    {"gperftools", "libtcmalloc.so"},
    {"mimalloc", "libmimalloc.so"},
    {"snmalloc", "libsnmallocshim.so"},
    {"rpmalloc", "librpmalloc.so"},
    {"tbbmalloc", "libtbbmalloc_proxy.so"},
    {"hardened_malloc", "libhardened_malloc.so"},
    {"hoard", "libhoard.so"},
};

auto find_named(std::vector<Allocator>& allocators, const std::string& name) {
  return std::find_if(allocators.begin(), allocators.end(), [&](const Allocator& allocator) {
    return strcasecmp(allocator.name.c_str(), name.c_str()) == 0;
  });
}

bool is_preloadable(const std::string& path) {
  const auto traits = inspect_elf(path);
  return traits && traits->native && traits->shared;
}

std::string glibc_library() {
  Dl_info info;
  dladdr(reinterpret_cast<void*>(gnu_get_libc_version), &info);
  return info.dli_fname;
}

void add_installed(std::vector<Allocator>& allocators) {
  // Lines read "\tlibjemalloc.so.2 (libc6,x86-64) => /lib/x86_64-linux-gnu/libjemalloc.so.2".
  const auto cache = split(run_process({.command = {"/sbin/ldconfig", "-p"}}).output, "\t\n");
  for (const auto& [name, file] : kKnownLibraries) {
    for (const std::string& line : cache) {
      const size_t arrow = line.find("=> ");
      if (!line.starts_with(file) || arrow == std::string::npos) continue;
      const std::string path = line.substr(arrow + 3);
      if (find_named(allocators, name) == allocators.end() && is_preloadable(path)) {
        allocators.push_back({name, path});
      }
    }
  }
}

Allocator parse_added(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size()) {
    fail("--with takes NAME=PATH, not '{}'", text);
  }
  std::string path = text.substr(equals + 1);
  // A shell leaves the tilde alone in some of the ways to type this.
  if (const char* home = std::getenv("HOME"); home && path.starts_with("~/")) {
    path.replace(0, 1, home);
  }
  if (std::error_code error; !fs::exists(fs::status(path, error))) {
    fail("--with {}: {}", text, error.message());
  }
  if (!is_preloadable(path)) fail("--with {}: not a shared library for this machine", text);
  return {text.substr(0, equals), fs::absolute(path)};
}

}  // namespace

std::vector<Allocator> choose_allocators(const AllocatorChoice& choice) {
  std::vector<Allocator> known = {{kGlibc, glibc_library()}, {kNanozone, find_nanozone_library()}};
  add_installed(known);
  std::vector<Allocator> added;
  for (const std::string& text : choice.added) {
    const Allocator allocator = parse_added(text);
    if (find_named(added, allocator.name) != added.end()) {
      fail("--with names {} twice", allocator.name);
    }
    added.push_back(allocator);
    if (const auto same = find_named(known, allocator.name); same != known.end()) {
      same->library = allocator.library;
    } else {
      known.push_back(allocator);
    }
  }
  if (std::erase_if(known, [](const Allocator& allocator) { return allocator.library.empty(); })) {
    warn("libnanozone is missing from this installation, and so from the comparison");
  }
  if (choice.only.empty()) return known;

  std::vector<Allocator> chosen;
  for (const std::string& list : choice.only) {
    for (const std::string& name : split(list, ", ")) {
      const auto found = find_named(known, name);
      if (found == known.end()) {
        std::vector<std::string> names(known.size());
        std::transform(known.begin(), known.end(), names.begin(),
                       [](const Allocator& allocator) { return allocator.name; });
        fail("no allocator is called '{}'; there are {}", name, fmt::join(names, ", "));
      }
      if (find_named(chosen, name) == chosen.end()) chosen.push_back(*found);
    }
  }
  if (chosen.empty()) fail("--only names no allocator");
  return chosen;
}

}  // namespace nanozone::command
