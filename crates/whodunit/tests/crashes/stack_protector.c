// cause: buffer-overflow
// names: line, format_line
// flags: -fstack-protector-all
// stack: overwritten
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) void format_line(const char *text) {
    char line[16];
    strcpy(line, text);
    puts(line);
}
int main(void) { format_line("more than twenty-four characters"); }
