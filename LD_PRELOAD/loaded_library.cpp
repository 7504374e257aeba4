#include "loaded_library.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstring>
#include <span>

#include "pages/geometry.h"

namespace nz {

LoadedLibrary::LoadedLibrary(const dl_phdr_info& info) : base_(info.dlpi_addr) {
  const std::span segments(info.dlpi_phdr, info.dlpi_phnum);
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = pointer_to<ElfW(Dyn)>(base_ + segment.p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      // The loader relocates these in place, except where the section is read-only.
      const uintptr_t address = entry->d_un.d_ptr + (entry->d_un.d_ptr < base_ ? base_ : 0);
      if (entry->d_tag == DT_SYMTAB) symbols_ = pointer_to<ElfW(Sym)>(address);
      if (entry->d_tag == DT_STRTAB) names_ = pointer_to<char>(address);
      if (entry->d_tag == DT_GNU_HASH) gnu_hash_ = pointer_to<uint32_t>(address);
    }
  }
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_LOAD ||
        nz::address_of(symbols_) - base_ - segment.p_vaddr >= segment.p_memsz) {
      continue;
    }
    symbols_protection_ = PROT_READ | (segment.p_flags & PF_W ? PROT_WRITE : 0) |
                          (segment.p_flags & PF_X ? PROT_EXEC : 0);
  }
}

LoadedLibrary LoadedLibrary::defining(const char* name) {
  struct Search {
    const char* name;
    LoadedLibrary found;
  } search{name, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* argument) {
        auto& [wanted, found] = *static_cast<Search*>(argument);
        const LoadedLibrary library(*info);
        if (library.find(wanted) == nullptr) return 0;
        found = library;
        return 1;
      },
      &search);
  return search.found;
}

// The table: bucket count, first hashed symbol, filter words, a shift; filter; buckets; chains.
ElfW(Sym) * LoadedLibrary::find(const char* name) const {
  if (gnu_hash_ == nullptr || gnu_hash_[0] == 0) return nullptr;
  uint32_t hash = 5381;
  for (const char* c = name; *c != '\0'; ++c) hash = hash * 33 + static_cast<uint8_t>(*c);
  const uint32_t* buckets = gnu_hash_ + 4 + gnu_hash_[2] * (sizeof(ElfW(Addr)) / 4);
  const uint32_t* chains = buckets + gnu_hash_[0];
  for (uint32_t index = buckets[hash % gnu_hash_[0]]; index != 0; ++index) {
    ElfW(Sym)* symbol = &symbols_[index];
    if (symbol->st_shndx != SHN_UNDEF && strcmp(names_ + symbol->st_name, name) == 0) return symbol;
    if (chains[index - gnu_hash_[1]] & 1) break;
  }
  return nullptr;
}

void* LoadedLibrary::address_of(const char* name) const {
  const ElfW(Sym)* symbol = find(name);
  return symbol ? pointer_to(base_ + symbol->st_value) : nullptr;
}

void LoadedLibrary::redirect(const char* name, const void* replacement) const {
  ElfW(Sym)* symbol = find(name);
  if (symbol == nullptr) return;
  const Range page = outer({nz::address_of(&symbol->st_value), 1}, os::page_size());
  const auto protect = [&](int protection) {
    return os::system_call(SYS_mprotect, page.start, page.bytes, protection) == 0;
  };
  if (!protect(symbols_protection_ | PROT_WRITE)) return;
  __atomic_store_n(&symbol->st_value, nz::address_of(replacement) - base_, __ATOMIC_RELAXED);
  protect(symbols_protection_);
}

}  // namespace nz
