// Every form of operator delete, each with a form of operator new that suits it.
#pragma once

#include <new>

namespace blackbox {

struct NewForm {
  void* (*take)(size_t size);
  void (*give)(void* block, size_t size);
};

constexpr size_t kOverAlignment = 512;
constexpr std::align_val_t kOver{kOverAlignment};

constexpr NewForm kPlainForms[] = {
    {[](size_t n) { return operator new(n); }, [](void* p, size_t) { operator delete(p); }},
    {[](size_t n) { return operator new[](n); }, [](void* p, size_t) { operator delete[](p); }},
    {[](size_t n) { return operator new(n); }, [](void* p, size_t n) { operator delete(p, n); }},
    {[](size_t n) { return operator new[](n); },
     [](void* p, size_t n) { operator delete[](p, n); }},
    {[](size_t n) { return operator new(n, std::nothrow); },
     [](void* p, size_t) { operator delete(p, std::nothrow); }},
    {[](size_t n) { return operator new[](n, std::nothrow); },
     [](void* p, size_t) { operator delete[](p, std::nothrow); }},
};

constexpr NewForm kAlignedForms[] = {
    {[](size_t n) { return operator new(n, kOver); },
     [](void* p, size_t) { operator delete(p, kOver); }},
    {[](size_t n) { return operator new[](n, kOver); },
     [](void* p, size_t) { operator delete[](p, kOver); }},
    {[](size_t n) { return operator new(n, kOver); },
     [](void* p, size_t n) { operator delete(p, n, kOver); }},
    {[](size_t n) { return operator new[](n, kOver); },
     [](void* p, size_t n) { operator delete[](p, n, kOver); }},
    {[](size_t n) { return operator new(n, kOver, std::nothrow); },
     [](void* p, size_t) { operator delete(p, kOver, std::nothrow); }},
    {[](size_t n) { return operator new[](n, kOver, std::nothrow); },
     [](void* p, size_t) { operator delete[](p, kOver, std::nothrow); }},
};

}  // namespace blackbox
