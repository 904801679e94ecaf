// cause: stack-overflow
// names: frame_buffer, render
#include <stdio.h>

__attribute__((noinline)) void render(int scale) {
    char frame_buffer[64 << 20];
    snprintf(frame_buffer, sizeof frame_buffer, "%d", scale);
    puts(frame_buffer);
}
int main(int argc, char **argv) { render(argc); }
