// cause: buffer-overflow
// names: histogram, bucket
#include <stdio.h>
int histogram[64];

__attribute__((noinline)) void record(long bucket) { histogram[bucket]++; }

int main(int argc, char **argv) {
    record(argc * 900000000L);
    printf("%d\n", histogram[0]);
}
