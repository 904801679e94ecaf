// cause: buffer-overflow
// names: path
// flags: -fno-stack-protector
// stack: overwritten
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) int open_file(const char *name) {
    char path[16];
    strcpy(path, name);
    return puts(path);
}
int main(void) { return !open_file("/a/path/that/goes/on/and/on/well/past/the/end/of/its/buffer"); }
