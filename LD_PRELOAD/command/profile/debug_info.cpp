#include "profile/debug_info.h"

#include <dwarf.h>

#include <filesystem>

namespace nanozone::command {
namespace {

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

std::string text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text ? text : "";
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

std::string symbol_of(Dwarf_Die& function) {
  const std::string mangled = text_of(function, DW_AT_linkage_name);
  return mangled.empty() ? text_of(function, DW_AT_name) : mangled;
}

std::string source_path(Dwarf_Die& unit, const char* file) {
  if (!file) return "";
  return (std::filesystem::path(text_of(unit, DW_AT_comp_dir)) / file).lexically_normal();
}

// The function, then each inlined call that holds `address`, outermost first.
std::vector<Dwarf_Die> calls_at(Dwarf_Die function, Dwarf_Addr address) {
  std::vector<Dwarf_Die> calls = {function};
  for (auto scopes = children_of(function); !scopes.empty();) {
    Dwarf_Die scope = scopes.back();
    scopes.pop_back();
    if (dwarf_haspc(&scope, address) != 1) continue;
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) calls.push_back(scope);
    scopes = children_of(scope);
  }
  return calls;
}

}  // namespace

void DebugInfo::RangeIndex::add(Dwarf_Die& entry) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    // The linker moves discarded code to address 0.
    if (start != 0 && start < end) by_start_.try_emplace(start, end, entry);
  }
}

Dwarf_Die* DebugInfo::RangeIndex::find(Dwarf_Addr address) {
  auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return nullptr;
  auto& [end, entry] = (--after)->second;
  return address < end ? &entry : nullptr;
}

DebugInfo::DebugInfo(Dwfl_Module* module) {
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias_));) {
    units_.add(*unit);
  }
}

Dwarf_Die* DebugInfo::find_function(Dwarf_Die& unit, Dwarf_Addr address) {
  const auto [index, is_new] = functions_.try_emplace(dwarf_dieoffset(&unit));
  for (std::vector<Dwarf_Die> pending(is_new, unit); !pending.empty();) {
    Dwarf_Die entry = pending.back();
    pending.pop_back();
    if (dwarf_tag(&entry) == DW_TAG_subprogram) index->second.add(entry);
    const auto children = children_of(entry);
    pending.insert(pending.end(), children.begin(), children.end());
  }
  return index->second.find(address);
}

std::vector<SourceFrame> DebugInfo::frames_at(Dwarf_Addr address) {
  address -= bias_;
  std::vector<SourceFrame> frames(1);
  Dwarf_Die* unit = units_.find(address);
  if (!unit) return frames;
  if (Dwarf_Line* line = dwarf_getsrc_die(unit, address)) {
    frames[0].file = source_path(*unit, dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &frames[0].line);
  }
  Dwarf_Die* function = find_function(*unit, address);
  if (!function) return frames;
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  for (auto calls = calls_at(*function, address);; calls.pop_back()) {
    Dwarf_Die& call = calls.back();
    frames.back().symbol = symbol_of(call);
    if (calls.size() == 1) return frames;
    // An inlined call's entry records the place in its caller.
    const char* file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), nullptr, nullptr);
    frames.push_back(
        {"", source_path(*unit, file), static_cast<int>(number_of(call, DW_AT_call_line))});
  }
}

}  // namespace nanozone::command
