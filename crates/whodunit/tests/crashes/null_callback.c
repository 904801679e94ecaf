// cause: null-dereference
// names: on_close, close_stream
#include <stdio.h>
struct stream { int fd; void (*on_data)(int); void (*on_close)(int); };
struct stream input;

__attribute__((noinline)) void close_stream(struct stream *stream) { stream->on_close(stream->fd); }

int main(int argc, char **argv) {
    input.fd = argc;
    close_stream(&input);
    puts("closed");
}
