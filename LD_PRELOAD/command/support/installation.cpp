#include "support/installation.h"

#include <filesystem>

#include "configuration.h"

namespace nanozone::command {
namespace {

namespace fs = std::filesystem;

// `built` is relative to LD_PRELOAD/ in the build folder and `installed` to the library folder.
std::string find_companion(const fs::path& built, const fs::path& installed) {
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path libdir = fs::path(NANOZONE_LIBDIR).lexically_relative(NANOZONE_BINDIR);
  // The command and the benchmark driver are both built two folders deep. The fixed path is for
  // a bin/ that is a link to somewhere else.
  for (const fs::path& candidate : {here / libdir / installed, here / "../../LD_PRELOAD" / built,
                                    NANOZONE_LIBDIR / installed}) {
    std::error_code ignored;
    if (fs::exists(candidate, ignored)) return candidate.lexically_normal();
  }
  return "";
}

}  // namespace

std::string find_nanozone_library() { return find_companion("libnanozone.so", "libnanozone.so.0"); }

std::string find_probe_library() {
  return find_companion("command/malloc-probe.so", "nanozone/malloc-probe.so");
}

}  // namespace nanozone::command
