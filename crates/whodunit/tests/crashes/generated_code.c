// cause: null-dereference
// names: generated at run time
// stack: overwritten
#include <string.h>
#include <sys/mman.h>

int main(void) {
    // mov rax, [rdi + 8]; ret
    const unsigned char code[] = {0x48, 0x8b, 0x47, 0x08, 0xc3};
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    return ((long (*)(void *))page)(NULL) > 0;
}
