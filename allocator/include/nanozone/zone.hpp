// Zones for C++17 and later: an owning handle, a memory resource and a standard allocator.
#ifndef NANOZONE_ZONE_HPP
#define NANOZONE_ZONE_HPP

#include <nanozone/nanozone.h>

#include <cstddef>
#include <cstdlib>
#include <limits>
#include <memory>
#include <memory_resource>
#include <new>
#include <type_traits>

namespace nanozone {
namespace detail {

template <typename Exception>
[[noreturn, gnu::cold]] void raise() {
#ifdef __cpp_exceptions
  throw Exception();
#else
  std::abort();
#endif
}

inline void* allocate(malloc_zone_t* zone, std::size_t bytes, std::size_t alignment) {
  void* block = alignment <= alignof(std::max_align_t)
                    ? malloc_zone_malloc(zone, bytes)
                    : malloc_zone_memalign(zone, alignment, bytes);
  if (block == nullptr) raise<std::bad_alloc>();
  return block;
}

}  // namespace detail

// Owns a created zone. Its end frees every block at once, and runs no destructor.
class Zone {
 public:
  explicit Zone(const char* name = nullptr) : zone_(malloc_create_zone(0, 0)) {
    if (zone_ == nullptr) detail::raise<std::bad_alloc>();
    if (name != nullptr) malloc_set_zone_name(get(), name);
  }

  // Null after a move or a release.
  malloc_zone_t* get() const noexcept { return zone_.get(); }
  // Lets a handle stand wherever the API takes a zone; not a temporary, whose zone would be gone.
  operator malloc_zone_t*() const& noexcept { return get(); }
  operator malloc_zone_t*() const&& = delete;
  // The caller now has to destroy the zone.
  [[nodiscard]] malloc_zone_t* release() noexcept { return zone_.release(); }

  nanozone_statistics_t statistics() const noexcept {
    nanozone_statistics_t result{};
    if (zone_ != nullptr) nanozone_statistics(get(), &result);
    return result;
  }

 private:
  struct Destroy {
    void operator()(malloc_zone_t* zone) const noexcept { malloc_destroy_zone(zone); }
  };
  std::unique_ptr<malloc_zone_t, Destroy> zone_;
};

// Does not own its zone. Any number of threads may share it.
class ZoneResource final : public std::pmr::memory_resource {
 public:
  explicit ZoneResource(malloc_zone_t* zone) noexcept : zone_(zone) {}

  malloc_zone_t* zone() const noexcept { return zone_; }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    return detail::allocate(zone_, bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    malloc_zone_free(zone_, block);
  }
  bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override {
#ifdef __cpp_rtti
    const auto* resource = dynamic_cast<const ZoneResource*>(&other);
    return resource != nullptr && resource->zone_ == zone_;
#else
    return this == &other;
#endif
  }

  malloc_zone_t* zone_;
};

// Does not own its zone. Assignment leaves a container in its own zone; a swap swaps the zones.
template <typename T>
class ZoneAllocator {
 public:
  using value_type = T;
  using propagate_on_container_swap = std::true_type;

  ZoneAllocator() noexcept : zone_(malloc_default_zone()) {}
  ZoneAllocator(malloc_zone_t* zone) noexcept : zone_(zone) {}
  ZoneAllocator(const Zone& zone) noexcept : zone_(zone.get()) {}
  ZoneAllocator(const Zone&&) = delete;
  template <typename Other>
  ZoneAllocator(const ZoneAllocator<Other>& other) noexcept : zone_(other.zone()) {}

  [[nodiscard]] T* allocate(std::size_t count) {
    if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) {
      detail::raise<std::bad_array_new_length>();
    }
    return static_cast<T*>(detail::allocate(zone_, count * sizeof(T), alignof(T)));
  }
  void deallocate(T* block, std::size_t /*count*/) noexcept {
    malloc_zone_free(zone_, const_cast<std::remove_cv_t<T>*>(block));
  }

  malloc_zone_t* zone() const noexcept { return zone_; }

  template <typename Other>
  bool operator==(const ZoneAllocator<Other>& other) const noexcept {
    return zone_ == other.zone();
  }
  template <typename Other>
  bool operator!=(const ZoneAllocator<Other>& other) const noexcept {
    return zone_ != other.zone();
  }

 private:
  malloc_zone_t* zone_;
};

}  // namespace nanozone

#endif
