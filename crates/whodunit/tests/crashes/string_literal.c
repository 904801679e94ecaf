// cause: wild-pointer
// names: word, capitalise
#include <stdio.h>

__attribute__((noinline)) void capitalise(char *word) { word[0] -= 32; }

int main(void) {
    char *greeting = "hello";
    capitalise(greeting);
    puts(greeting);
}
