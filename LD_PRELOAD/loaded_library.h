#pragma once

#include <link.h>

#include <cstdint>

namespace nz {

// A loaded library's dynamic symbols. Unlike dlsym, this sees libraries opened RTLD_LOCAL, and
// never allocates, so it works when memory has run out.
class LoadedLibrary {
 public:
  constexpr LoadedLibrary() = default;
  // The first one that defines the symbol.
  static LoadedLibrary defining(const char* name);

  // Null if there is no such library or symbol.
  void* address_of(const char* name) const;
  template <typename Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

  // Makes later lookups of `name` in this library find `replacement`.
  void redirect(const char* name, const void* replacement) const;

 private:
  explicit LoadedLibrary(const dl_phdr_info& info);
  ElfW(Sym) * find(const char* name) const;

  uintptr_t base_ = 0;
  ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  int symbols_protection_ = 0;
};

}  // namespace nz
