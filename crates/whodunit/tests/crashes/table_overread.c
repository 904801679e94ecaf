// cause: buffer-overflow
// names: handlers, opcode
#include <stdio.h>
static void add(void) { puts("add"); }
static void sub(void) { puts("sub"); }
void (*handlers[4])(void) = {add, sub, add, sub};
long counters[32];

__attribute__((noinline)) int dispatch(int opcode) {
    handlers[opcode]();
    return ++counters[0];
}
int main(int argc, char **argv) { return dispatch(argc + 11); }
