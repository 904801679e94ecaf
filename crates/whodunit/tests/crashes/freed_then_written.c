// cause: use-after-free
// names: retire
#include <stdio.h>
#include <stdlib.h>
struct counter { long hits; long misses; long spare[2]; };
struct counter *first, *second, *third, *fourth;

__attribute__((noinline)) void retire(struct counter *counter) { free(counter); }
__attribute__((noinline)) void count(struct counter *counter) { counter->hits += 3; }

int main(void) {
    first = malloc(sizeof *first);
    second = malloc(sizeof *second);
    retire(first);
    retire(second);
    count(second);
    third = malloc(sizeof *third);
    fourth = malloc(sizeof *fourth);
    printf("%p %p\n", (void *)third, (void *)fourth);
}
