// cause: arithmetic
// names: stats->count, average
#include <stdio.h>
struct stats { long sum; long count; };

__attribute__((noinline)) long average(const struct stats *stats) { return stats->sum / stats->count; }

int main(int argc, char **argv) {
    struct stats stats = {10, argc - 1};
    printf("%ld\n", average(&stats));
}
