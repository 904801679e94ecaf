// cause: buffer-overflow
// names: fill
#include <stdlib.h>

__attribute__((noinline)) void fill(volatile int *cells, unsigned long count) {
    for (unsigned long i = 0; i < count - 1; i++) cells[i] = 1;
}
int main(int argc, char **argv) { fill(malloc(64), argc - 1); }
