/* How a generated model calls its kernels, as C or as C++. */
#ifndef TEGULA_EMBEDDED_KERNELS_LINKAGE_H
#define TEGULA_EMBEDDED_KERNELS_LINKAGE_H

/* Each model defines a weak function for each kernel that it calls. The linker keeps one of each
 * name, and with --gc-sections drops the code behind the others. */
#if defined(__GNUC__) && defined(__ELF__)
#define TG_SHARED __attribute__((weak))
#else
#define TG_SHARED static
#endif

/* A pointer that becomes whatever kind a kernel takes. */
#ifdef __cplusplus
struct tg_any_pointer {
  const void* pointer;
  template <typename T>
  operator T*() const {
    return static_cast<T*>(const_cast<void*>(pointer));
  }
};
#define TG_ANY(pointer) (tg_any_pointer{pointer})
#else
#define TG_ANY(pointer) ((void*)(pointer))
#endif

#endif
