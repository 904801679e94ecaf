// cause: use-after-free
// names: timer, cancel, last_message
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct timer { long due; long period; void (*fire)(struct timer *); };
struct timer *wheel[4];
char *last_message;

static void tick(struct timer *timer) { puts("tick"); }
__attribute__((noinline)) void cancel(struct timer *timer) { free(timer); }
__attribute__((noinline)) void run_timers(void) {
    for (int i = 0; i < 4; i++)
        if (wheel[i]) wheel[i]->fire(wheel[i]);
}
int main(void) {
    wheel[2] = malloc(sizeof(struct timer));
    wheel[2]->fire = tick;
    cancel(wheel[2]);
    last_message = strdup("the timer was cancelled");
    run_timers();
}
