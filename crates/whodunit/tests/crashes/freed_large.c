// cause: use-after-free
// names: pixels, unload
#include <stdio.h>
#include <stdlib.h>
struct image { int width; unsigned char *pixels; };

__attribute__((noinline)) void unload(struct image *image) { free(image->pixels); }
__attribute__((noinline)) int sample(struct image *image, int at) { return image->pixels[at]; }

int main(int argc, char **argv) {
    struct image image = {2048, calloc(2048, 2048)};
    unload(&image);
    printf("%d\n", sample(&image, argc * 5000));
}
