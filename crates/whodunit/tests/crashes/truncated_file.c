// cause: bus-error
// names: index.db, read_entry
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noinline)) int read_entry(const int *entries, int at) { return entries[at]; }

int main(void) {
    int file = open("index.db", O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, 1 << 16)) return 1;
    int *entries = mmap(NULL, 1 << 16, PROT_READ, MAP_SHARED, file, 0);
    if (ftruncate(file, 0)) return 1;
    return read_entry(entries, 4096);
}
