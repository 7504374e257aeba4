#include "support/elf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <unistd.h>

// The linker's name for this program's own ELF header.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace nanozone::command {
namespace {

bool has_soname(Elf* elf, const GElf_Phdr& segment) {
  Elf_Data* entries = elf_getdata_rawchunk(elf, static_cast<int64_t>(segment.p_offset),
                                           segment.p_filesz, ELF_T_DYN);
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(entries, i, &entry); ++i) {
    if (entry.d_tag == DT_SONAME) return true;
  }
  return false;
}

std::optional<ElfTraits> inspect(Elf* elf) {
  GElf_Ehdr header;
  if (!gelf_getehdr(elf, &header)) return std::nullopt;
  ElfTraits traits{.native = header.e_machine == __ehdr_start.e_machine &&
                             header.e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS],
                   .shared = header.e_type == ET_DYN,
                   .dynamic = false};
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf, i, &segment); ++i) {
    // The loader has no interpreter, like a static PIE, but unlike it has a library's name.
    traits.dynamic |=
        segment.p_type == PT_INTERP || (segment.p_type == PT_DYNAMIC && has_soname(elf, segment));
  }
  return traits;
}

}  // namespace

std::optional<ElfTraits> inspect_elf(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return std::nullopt;
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
  const std::optional<ElfTraits> traits = inspect(elf);
  elf_end(elf);
  close(descriptor);
  return traits;
}

}  // namespace nanozone::command
