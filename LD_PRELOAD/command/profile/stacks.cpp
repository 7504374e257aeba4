#include "profile/stacks.h"

#include <cxxabi.h>

#include <algorithm>
#include <filesystem>
#include <regex>
#include <span>
#include <unordered_map>

#include "profile/debug_info.h"
#include "support/error.h"

namespace nanozone::command {
namespace {

namespace fs = std::filesystem;
using Frames = std::vector<std::shared_ptr<const Frame>>;

constexpr std::string_view kPlumbingModules[] = {"libnanozone.so", "libc.so",   "libstdc++.so",
                                                 "libc++.so",      "libc++abi", "ld-linux"};
// Namespaces std and __gnu_cxx, std::allocator, std::string, and operators new and new[].
constexpr std::string_view kPlumbingSymbols[] = {"_ZSt",  "_ZNSt",         "_ZNKSt", "_ZNSa",
                                                 "_ZNSs", "_ZN9__gnu_cxx", "_Znw",   "_Zna"};

bool starts_with_any(std::string_view text, std::span<const std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// Drops a symbol's version, and what a compiler adds to name a part or a copy of a function. Other
// dots belong to the name, as in Rust and Go.
std::string without_suffixes(const char* symbol) {
  static const std::regex suffix(
      R"(@|\.(\d+|cold|constprop|isra|llvm|localalias|lto_priv|part|specialized|__uniq)(\.|$))");
  std::cmatch found;
  return std::regex_search(symbol, found, suffix) ? found.prefix().str() : symbol;
}

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  std::string text = name ? name.get() : symbol;
  // It would take the room that the function's own name needs.
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = text.find(kAnonymous, at)) != std::string::npos;) {
    text.erase(at, kAnonymous.size());
  }
  return text;
}

class Symbolizer {
 public:
  explicit Symbolizer(const HeapProfile& profile) : profile_path_(profile.path) {
    if (profile.mappings.empty()) return;
    FILE* mappings =
        fmemopen(const_cast<char*>(profile.mappings.data()), profile.mappings.size(), "r");
    const int error = dwfl_linux_proc_maps_report(session_.get(), mappings);
    std::fclose(mappings);
    if (error != 0 || dwfl_report_end(session_.get(), nullptr, nullptr) != 0) {
      fail("{} is damaged: its list of mapped libraries cannot be read", profile.path);
    }
  }

  const Frames& frames_at(uint64_t return_address) {
    Frames& frames = known_[return_address];
    // The call is the instruction before the one that it returns to.
    if (frames.empty()) frames = look_up(return_address - 1);
    return frames;
  }

  std::shared_ptr<const Frame> intern(const Frame& frame) {
    auto& shared = interned_[{frame.function, frame.location}];
    if (!shared) shared = std::make_shared<Frame>(frame);
    return shared;
  }

 private:
  Frames look_up(Dwarf_Addr address) {
    Dwfl_Module* module = dwfl_addrmodule(session_.get(), address);
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    const char* path =
        dwfl_module_info(module, nullptr, &start, &end, nullptr, nullptr, nullptr, nullptr);
    if (!path || address < start || address >= end) {
      return {intern({"[unknown]", fmt::format("{:#x}", address), false})};
    }
    const auto [debug_info, is_new] = debug_info_.try_emplace(module, module);
    if (is_new) warn_if_replaced(path);
    std::vector<SourceFrame> sources = debug_info->second.frames_at(address);
    // For functions with internal linkage, only the symbol table has the full name.
    if (const char* symbol = dwfl_module_addrname(module, address);
        symbol && !sources.back().symbol.starts_with("_Z") &&
        (sources.back().symbol.empty() || std::string_view(symbol).starts_with("_Z"))) {
      sources.back().symbol = without_suffixes(symbol);
    }
    // With the bias taken off, the address is the one that addr2line wants.
    dwfl_module_getelf(module, &start);
    const std::string name = fs::path(path).filename();
    Frames frames;
    for (const SourceFrame& source : sources) {
      frames.push_back(
          intern({.function = source.symbol.empty() ? '[' + name + ']' : demangle(source.symbol),
                  .location = source.file.empty() ? fmt::format("{}+{:#x}", name, address - start)
                                                  : fmt::format("{}:{}", source.file, source.line),
                  .plumbing = starts_with_any(name, kPlumbingModules) ||
                              starts_with_any(source.symbol, kPlumbingSymbols) ||
                              source.file.find("/include/c++/") != std::string::npos}));
    }
    return frames;
  }

  void warn_if_replaced(const char* path) const {
    std::error_code missing;
    std::error_code ignored;
    if (path[0] != '/') return;
    const auto written = fs::last_write_time(path, missing);
    if (missing) {
      warn("{} is gone, so its functions have no names", path);
    } else if (written > fs::last_write_time(profile_path_, ignored)) {
      warn("{} is newer than the profile, so its names and lines may be wrong", path);
    }
  }

  static constexpr Dwfl_Callbacks kCallbacks = {dwfl_linux_proc_find_elf,
                                                dwfl_standard_find_debuginfo, nullptr, nullptr};
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{dwfl_begin(&kCallbacks), dwfl_end};
  std::string profile_path_;
  std::map<Dwfl_Module*, DebugInfo> debug_info_;
  std::unordered_map<uint64_t, Frames> known_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const Frame>> interned_;
};

}  // namespace

size_t Stack::site() const {
  const auto own = std::find_if(frames.begin(), frames.end(), [](const auto& frame) {
    return !frame->plumbing && frame->function != "_start";
  });
  return own == frames.end() ? 0 : own - frames.begin();
}

std::vector<Stack> symbolize(const HeapProfile& profile) {
  Symbolizer symbolizer(profile);
  std::vector<Stack> stacks;
  std::map<Frames, size_t> positions;
  for (const HeapProfile::Record& record : profile.records) {
    Frames frames;
    for (const uint64_t address : record.return_addresses) {
      const Frames& here = symbolizer.frames_at(address);
      frames.insert(frames.end(), here.begin(), here.end());
    }
    if (frames.empty()) frames = {symbolizer.intern({"[no stack]", "", false})};
    const auto [position, is_new] = positions.try_emplace(frames, stacks.size());
    if (is_new) stacks.push_back({{}, frames});
    stacks[position->second].usage += record.usage;
  }
  return stacks;
}

}  // namespace nanozone::command
