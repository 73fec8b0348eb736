#include "watch/probe/weak.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <span>

#include "watch/probe/stack.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers.

namespace yoke::watch {
namespace {

class LoadedModule {
 public:
  explicit LoadedModule(const dl_phdr_info& module)
      : base_(module.dlpi_addr), segments_(module.dlpi_phdr, module.dlpi_phnum) {}

  void unbind_from(const link_map* probe) const {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const char* names = table<char>(DT_STRTAB);
    for (const Elf64_Rela& reference :
         std::span(table<Elf64_Rela>(DT_RELA), entry(DT_RELASZ) / sizeof(Elf64_Rela))) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(reference.r_info)];
      if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) continue;
      if (std::string_view(names + symbol.st_name).starts_with("yoke_watch_")) continue;
      const std::uintptr_t slot = base_ + reference.r_offset;
      const void* bound = nullptr;
      std::memcpy(&bound, reinterpret_cast<const void*>(slot), sizeof bound);
      if (module_at(bound) != probe || dlsym(RTLD_NEXT, names + symbol.st_name) != nullptr)
        continue;
      dlerror();  // NOLINT(concurrency-mt-unsafe): the program must not read the probe's error.
      clear(slot);
    }
  }

 private:
  /// An entry of the dynamic section, or 0.
  [[nodiscard]] std::uintptr_t entry(Elf64_Sxword tag) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* each = reinterpret_cast<const Elf64_Dyn*>(base_ + segment.p_vaddr);
           each->d_tag != DT_NULL; ++each) {
        if (each->d_tag == tag) return each->d_un.d_val;
      }
    }
    return 0;
  }

  /// The loader has added the base to the address, unless the section is read-only.
  template <class Item>
  [[nodiscard]] const Item* table(Elf64_Sxword tag) const {
    const std::uintptr_t address = entry(tag);
    return reinterpret_cast<const Item*>(address < base_ ? base_ + address : address);
  }

  void clear(std::uintptr_t slot) const {
    const auto page_size = static_cast<std::uintptr_t>(getpagesize());
    const auto page_of = [&](std::uintptr_t address) { return address - address % page_size; };
    bool writable = false;
    bool sealed = false;  // The loader made its page read-only after it had bound the symbols.
    for (const Elf64_Phdr& segment : segments_) {
      const std::uintptr_t begin = base_ + segment.p_vaddr;
      const std::uintptr_t end = begin + segment.p_memsz;
      if (slot < begin || slot >= end) continue;
      writable |= segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0;
      sealed |= segment.p_type == PT_GNU_RELRO && slot < page_of(end);
    }
    void* page = reinterpret_cast<void*>(page_of(slot));
    if (!writable || (sealed && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)) return;
    std::memset(reinterpret_cast<void*>(slot), 0, sizeof(void*));
    if (sealed) mprotect(page, page_size, PROT_READ);
  }

  std::uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

}  // namespace

void unbind_weak_references() {
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* /*data*/) {
        LoadedModule(*module).unbind_from(
            module_at(reinterpret_cast<const void*>(unbind_weak_references)));
        return 0;
      },
      nullptr);
}

}  // namespace yoke::watch

// NOLINTEND(performance-no-int-to-ptr)
