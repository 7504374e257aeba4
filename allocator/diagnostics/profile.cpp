#include "diagnostics/profile.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>

#include "os/process.h"
#include "support/options.h"
#include "zones/zone.h"

namespace nz::diagnostics {

constinit OutputPath profile_path;

namespace {

NZ_THREAD_LOCAL uint64_t random_state = 0;

// -ln(u) for a uniform u in (0, 1], without libm: the exponent, then a series for the rest.
double exponential_variate() {
  random_state = random_state * 6364136223846793005 + 1442695040888963407;
  const uint64_t uniform = (random_state >> 16) + 1;
  const int exponent = static_cast<int>(std::bit_width(uniform)) - 1;
  const double mantissa =
      static_cast<double>(uniform) / static_cast<double>(uint64_t{1} << exponent);
  const double z = (mantissa - 1) / (mantissa + 1);
  const double log_mantissa = 2 * z * (1 + z * z * (1.0 / 3 + z * z * (1.0 / 5 + z * z / 7)));
  return (48 - exponent) * 0.6931471805599453 - log_mantissa;
}

size_t next_gap() {
  const double gap = exponential_variate() * static_cast<double>(options.profile_rate);
  return static_cast<size_t>(std::min(gap, 0x1p62)) + 1;
}

void write_tallies(Writer& out, const Tally& live, const Tally& ever) {
  out.print("%zu: %zu [%zu: %zu] @", live.blocks, live.bytes, ever.blocks, ever.bytes);
}

void copy_memory_map(Writer& out) {
  const int maps = os::open_file("/proc/self/maps", O_RDONLY);
  if (maps < 0) return;
  char text[512];
  for (long count = 0; (count = os::read_some(maps, text, sizeof text)) > 0;)
    out.write(text, count);
  os::close_file(maps);
}

int write_sites(int descriptor, const ScratchArray<SiteTally>& sites, size_t rate) {
  SiteTally total{};
  for (const SiteTally& site : sites) {
    total.live = {total.live.blocks + site.live.blocks, total.live.bytes + site.live.bytes};
    total.ever = {total.ever.blocks + site.ever.blocks, total.ever.bytes + site.ever.bytes};
  }
  Writer out(descriptor);
  out.print("heap profile: ");
  write_tallies(out, total.live, total.ever);
  out.print(" heap_v2/%zu\n", rate);
  for (const SiteTally& site : sites) {
    write_tallies(out, site.live, site.ever);
    for (const uintptr_t frame : site.site->frames()) out.print(" 0x%zx", frame);
    out.print("\n");
  }
  out.print("\nMAPPED_LIBRARIES:\n");
  copy_memory_map(out);
  out.print("# end\n");
  return out.flush();
}

}  // namespace

bool take_sample(size_t size) {
  if (options.profile_rate == 1) return true;
  if (random_state == 0) {
    random_state = os::random_word();
    unwatched_bytes = next_gap();
  }
  const bool sampled = size >= unwatched_bytes;
  unwatched_bytes = sampled ? next_gap() : unwatched_bytes - size;
  return sampled;
}

void reseed_sampler() {
  random_state = 0;
  unwatched_bytes = 0;
}

void OutputPath::remember(const char* path) {
  if (path == nullptr) return;
  prefix_ = static_cast<char*>(metadata::allocate(PATH_MAX));
  if (prefix_ == nullptr) return;
  const bool relative = path[0] != '/' && getcwd(prefix_, PATH_MAX) != nullptr;
  const size_t folder = relative ? strlen(prefix_) : 0;
  snprintf(prefix_ + folder, PATH_MAX - folder, "%s%s", relative ? "/" : "", path);
}

int OutputPath::write_profile(const ScratchArray<SiteTally>& sites, size_t rate) const {
  char path[PATH_MAX + 16];
  snprintf(path, sizeof path, "%s.%d", prefix_, getpid());
  const int descriptor = os::open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  int error = -descriptor;
  if (descriptor >= 0) {
    error = sites.is_complete() ? write_sites(descriptor, sites, rate) : ENOMEM;
    os::close_file(descriptor);
  }
  if (error != 0) warn("cannot write %.800s: %s", path, strerrordesc_np(error));
  return error;
}

int write_heap_profile() {
  if (!profile_path.is_set()) return ENOTSUP;
  ScratchArray<SiteTally> sites;
  tracker::list_sampled_sites(sites);
  return profile_path.write_profile(sites, options.profile_rate);
}

}  // namespace nz::diagnostics
