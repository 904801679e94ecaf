// cause: null-dereference
// names: product, price_of
#include <stdio.h>
#include <stdlib.h>
struct product { int id; long cents; };
struct item { int count; struct product *product; };
static struct product catalog[] = {{1, 250}, {2, 990}};

__attribute__((noinline)) struct product *lookup(int id) { return id <= 2 ? &catalog[id - 1] : NULL; }
__attribute__((noinline)) long price_of(const struct item *item) { return item->product->cents * item->count; }

int main(int argc, char **argv) {
    struct item *items = calloc(3, sizeof *items);
    long total = 0;
    for (int i = 0; i < 3; i++) items[i] = (struct item){argc, lookup(i + argc)};
    for (int i = 0; i < 3; i++) total += price_of(&items[i]);
    printf("%ld\n", total);
}
