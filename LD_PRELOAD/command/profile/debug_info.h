#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <string>
#include <vector>

namespace nanozone::command {

struct SourceFrame {
  std::string symbol;  // mangled, if the compiler recorded that
  std::string file;
  int line = 0;
};

// One module's DWARF, indexed by address. libdw's own look-ups need .debug_aranges, which clang
// omits, and miss functions that are defined inside a namespace's or a local class's entry.
class DebugInfo {
 public:
  explicit DebugInfo(Dwfl_Module* module);

  // The functions inlined at `address`, innermost first, then the one that holds them.
  std::vector<SourceFrame> frames_at(Dwarf_Addr address);

 private:
  class RangeIndex {
   public:
    void add(Dwarf_Die& entry);
    Dwarf_Die* find(Dwarf_Addr address);

   private:
    std::map<Dwarf_Addr, std::pair<Dwarf_Addr, Dwarf_Die>> by_start_;
  };

  Dwarf_Die* find_function(Dwarf_Die& unit, Dwarf_Addr address);

  Dwarf_Addr bias_ = 0;
  RangeIndex units_;
  std::map<Dwarf_Off, RangeIndex> functions_;  // by unit, filled on first use
};

}  // namespace nanozone::command
