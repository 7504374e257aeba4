#include "classes/images.h"

#include <link.h>

#include <algorithm>

#include "classes/protocols.h"
#include "classes/realize.h"
#include "classes/selectors.h"

namespace nanozone::objc {
namespace {

constinit Image* image_list = nullptr;
constinit Image* last_image = nullptr;

// Most programs never ask for a class by name, so images are indexed only when one does.
constinit HashMap<const char*, Class> classes_by_name;
constinit Image* last_indexed_image = nullptr;

struct MappedImage {
  Image* image;
  const char* path;
  uintptr_t low;
  uintptr_t high;
};

Image* image_in_notes(const char* note, size_t size, size_t alignment) {
  constexpr char kOwner[] = "nz-objc";
  const auto padded = [&](size_t bytes) { return (bytes + alignment - 1) & ~(alignment - 1); };
  for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= size;) {
    const auto* header = reinterpret_cast<const ElfW(Nhdr)*>(note + offset);
    const size_t content = padded(offset + sizeof *header + header->n_namesz);
    if (header->n_namesz == sizeof kOwner && memcmp(header + 1, kOwner, sizeof kOwner) == 0) {
      const auto distance = *reinterpret_cast<const int32_t*>(note + content);
      return reinterpret_cast<Image*>(const_cast<char*>(note + content + distance));
    }
    offset = padded(content + header->n_descsz);
  }
  return nullptr;
}

int collect_image(dl_phdr_info* info, size_t, void* images) {
  MappedImage found = {nullptr, info->dlpi_name, UINTPTR_MAX, 0};
  for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    const uintptr_t start = info->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) {
      found.low = std::min(found.low, start);
      found.high = std::max(found.high, start + segment.p_memsz);
    } else if (segment.p_type == PT_NOTE && !found.image) {
      found.image = image_in_notes(reinterpret_cast<const char*>(start), segment.p_memsz,
                                   segment.p_align == 8 ? 8 : 4);
    }
  }
  if (found.image && found.image->self == found.image && !load_acquire(found.image->path))
    static_cast<std::vector<MappedImage>*>(images)->push_back(found);
  return 0;
}

void register_image_locked(const MappedImage& mapped) {
  Image& image = *mapped.image;
  image.lowest_address = mapped.low;
  image.mapped_size = mapped.high - mapped.low;
  store_release(image.path, mapped.path);
  store_release(last_image ? last_image->next_image : image_list, &image);
  last_image = &image;

  register_selectors(image.selector_references.span());
  for (protocol_t* protocol : image.protocols.span()) canonical_protocol_locked(protocol);
  for (protocol_t*& reference : image.protocol_references.span())
    reference = canonical_protocol_locked(reference);
  for (Category category : image.categories.span()) add_category_locked(category);
}

void add_name_locked(Class cls) {
  Class& named = classes_by_name[cls->name()];
  if (!named) named = cls;
}

void index_class_names_locked() {
  while (last_indexed_image != last_image) {
    last_indexed_image = last_indexed_image ? last_indexed_image->next() : image_list;
    const std::span classes = last_indexed_image->classes.span();
    classes_by_name.reserve(classes_by_name.size() + classes.size());
    for (Class cls : classes) add_name_locked(cls);
  }
}

}  // namespace

Image* first_image() { return load_acquire(image_list); }

Image* image_containing(const void* address) {
  Image* image = first_image();
  while (image && !image->contains(address)) image = image->next();
  return image;
}

void register_images(Image* first) {
  std::vector<MappedImage> images;
  dl_iterate_phdr(collect_image, &images);
  // The dynamic linker lists an image before those that it depends on. Its categories must come
  // after theirs, to take precedence.
  std::reverse(images.begin(), images.end());
  const auto own = std::find_if(images.begin(), images.end(),
                                [&](const MappedImage& mapped) { return mapped.image == first; });
  if (own != images.end()) std::rotate(images.begin(), own, own + 1);

  Guard guard(runtime_lock);
  for (const MappedImage& mapped : images)
    if (!mapped.image->path) register_image_locked(mapped);
  if (!first->path) fatal("an image lacks its .note.nanozone.objc section, which must be kept");
}

Class find_class_locked(const char* name) {
  index_class_names_locked();
  return classes_by_name.get(name);
}

void add_class_name_locked(Class cls) {
  index_class_names_locked();
  add_name_locked(cls);
}

void remove_class_name_locked(Class cls) {
  if (find_class_locked(cls->name()) == cls) classes_by_name.erase(cls->name());
}

}  // namespace nanozone::objc
