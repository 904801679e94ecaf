// cause: use-after-free
// names: uv_async_t, freed, on_flush, start_flusher
// flags: -luv
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>
static uv_async_t *flush_signal;

static void on_flush(uv_async_t *handle) { puts("flush"); }
static void *flush_later(void *unused) { return (void *)(long)uv_async_send(flush_signal); }

__attribute__((noinline)) int start_flusher(uv_loop_t *loop) {
    flush_signal = malloc(sizeof *flush_signal);
    uv_async_init(loop, flush_signal, on_flush);
    if (!getenv("SPOOL")) {
        free(flush_signal);
        return -1;
    }
    return 0;
}
int main(void) {
    pthread_t thread;
    start_flusher(uv_default_loop());
    pthread_create(&thread, NULL, flush_later, NULL);
    return pthread_join(thread, NULL);
}
