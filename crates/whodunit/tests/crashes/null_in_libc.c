// cause: null-dereference
// names: config->host, host_length
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct config { int port; char *host; };

__attribute__((noinline)) size_t host_length(struct config *config) { return strlen(config->host) + config->port; }

int main(void) {
    struct config config = {80, getenv("NO_SUCH_VARIABLE")};
    printf("%zu\n", host_length(&config));
}
