// cause: stack-overflow
// names: parse_value, parse_list
#include <stdio.h>
int parse_value(volatile int depth);

__attribute__((noinline)) int parse_list(volatile int depth) { return parse_value(depth + 1) * 3 + depth; }
__attribute__((noinline)) int parse_value(volatile int depth) { return depth < 0 ? 0 : parse_list(depth + 1) * 5 + depth; }

int main(void) { printf("%d\n", parse_value(0)); }
