#include "diagnostics/profile.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <utility>

#include "os/process.h"
#include "support/options.h"
#include "zones/zone.h"

namespace nz::diagnostics {

constinit SavedPath profile_path;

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

// The Perl pprof divides by zero on blocks without bytes.
size_t shown_bytes(const Tally& tally) { return tally.bytes != 0 ? tally.bytes : tally.blocks; }

void write_tallies(Writer& out, const Tally& live, const Tally& ever) {
  out.print("%zu: %zu [%zu: %zu] @", live.blocks, shown_bytes(live), ever.blocks,
            shown_bytes(ever));
}

void copy_memory_map(Writer& out) {
  const int maps = os::open_file("/proc/thread-self/maps", O_RDONLY);
  if (maps < 0) return;
  char text[512];
  for (long count = 0; (count = os::read_some(maps, text, sizeof text)) > 0;)
    out.write(text, count);
  os::close_file(maps);
}

int write_sites(int descriptor, const ScratchArray<SiteTally>& sites, size_t rate) {
  SiteTally total{};
  for (const SiteTally& site : sites) {
    total.live += site.live;
    total.ever += site.ever;
  }
  Writer out(descriptor);
  out.print("heap profile: ");
  write_tallies(out, total.live, total.ever);
  out.print(" heap_v2/%zu\n", rate);
  for (const SiteTally& site : sites) {
    write_tallies(out, site.live, site.ever);
    // Readers step back from a return address into its call, but some not for the first.
    size_t step = 1;
    for (const uintptr_t frame : site.site->frames())
      out.print(" 0x%zx", frame - std::exchange(step, 0));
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

// Through a temporary file, so that neither a reader nor a second writer meets half a profile.
int write_profile(const SavedPath& prefix, const ScratchArray<SiteTally>& sites, size_t rate) {
  constexpr size_t kPathBytes = PATH_MAX + 32;
  ScratchArray<char> paths;
  int error = ENOMEM;
  if (sites.is_complete() && paths.reserve(2 * kPathBytes)) {
    char* path = paths.begin();
    char* temporary = path + kPathBytes;
    snprintf(path, kPathBytes, "%s.%d", prefix.text, getpid());
    snprintf(temporary, kPathBytes, "%s.%d.new", prefix.text, gettid());
    const int descriptor = os::open_file(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    error = descriptor < 0 ? -descriptor : write_sites(descriptor, sites, rate);
    os::close_file(descriptor);
    if (error == 0 && rename(temporary, path) != 0) error = errno;
    if (error != 0 && descriptor >= 0) unlink(temporary);
  }
  if (error != 0) warn("cannot write %s.%d: %s", prefix.text, getpid(), strerrordesc_np(error));
  return error;
}

int write_heap_profile() {
  if (!profile_path.is_set()) return ENOTSUP;
  ScratchArray<SiteTally> sites;
  tracker::list_sampled_sites(sites);
  return write_profile(profile_path, sites, options.profile_rate);
}

}  // namespace nz::diagnostics
