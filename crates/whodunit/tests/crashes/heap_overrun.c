// cause: buffer-overflow
// names: title
#include <stdlib.h>
#include <string.h>
char *title, *body;

__attribute__((noinline)) void set_title(const char *text) { strcpy(title, text); }

int main(void) {
    title = malloc(16);
    body = malloc(2000);
    set_title("a title that is far longer than sixteen bytes");
    free(body);
    return title[0];
}
