// cause: use-after-free
// names: uv_async_t, wakeup, freed, start_uploader
// flags: -luv
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>
struct uploader { int attempts; uv_async_t wakeup; };
char *pending_line;

static void on_wakeup(uv_async_t *handle) { puts("upload"); }
static void on_tick(uv_async_t *handle) { puts("tick"); }
__attribute__((noinline)) int open_spool(void) { return getenv("SPOOL") ? 0 : -1; }

__attribute__((noinline)) struct uploader *start_uploader(uv_loop_t *loop) {
    struct uploader *uploader = calloc(1, sizeof *uploader);
    uv_async_init(loop, &uploader->wakeup, on_wakeup);
    if (open_spool() != 0) {
        free(uploader);
        return NULL;
    }
    return uploader;
}
int main(void) {
    static uv_loop_t loop;
    static uv_async_t tick;
    uv_loop_init(&loop);
    uv_async_init(&loop, &tick, on_tick);
    start_uploader(&loop);
    pending_line = malloc(sizeof(struct uploader));
    memset(pending_line, '-', sizeof(struct uploader));
    uv_async_send(&tick);
    return uv_run(&loop, UV_RUN_ONCE);
}
