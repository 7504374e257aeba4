// A magazine's list of runs.
#include "slabs/magazine.h"

namespace nz {

Run* Magazine::create_run(const RunRequest& request) {
  if (unseen_run_ != nullptr && fill_history::wants_evidence(request.size)) {
    Guard guard(lock);
    if (const Run* run = unseen_run_) fill_history::observe_live(run->pages, request.size);
    unseen_run_ = nullptr;
  }
  Run* run = Run::create(*this, request);
  if (run == nullptr) return nullptr;
  Guard guard(lock);
  note_growth_locked(run->pages.bytes);
  runs_.push_front(run);
  if (run->size_class != kNoClass) shared_allowance_.note_miss(run->pages.bytes);
  // A program that asks for page alignment may be handling the block's faults itself.
  if (run->began_fresh && request.alignment < kPageSize) unseen_run_ = run;
  return run;
}

bool Magazine::resize_run(Run* run, size_t size) {
  Guard guard(lock);
  const size_t before = run->pages.bytes;
  const bool resized = run->resize(size);
  note_growth_locked(run->pages.bytes - before);
  return resized;
}

void Magazine::destroy_run(Run* run, Returned& returned) {
  {
    Guard guard(lock);
    runs_.remove(run);
    if (run == unseen_run_) unseen_run_ = nullptr;
    note_growth_locked(-run->pages.bytes);
  }
  returned.runs += 1;
  returned.released_memory |= run->destroy();
}

void Magazine::destroy_runs(Run* first, Returned& returned) {
  while (Run* run = first) {
    first = run->next_cached;
    run->magazine->destroy_run(run, returned);
  }
}

bool Magazine::has_run_at(uintptr_t address) {
  Guard guard(lock);
  for (const Run& run : runs_) {
    if (address - run.pages.start < run.pages.bytes) return true;
  }
  return false;
}

}  // namespace nz
