// cause: null-dereference
// names: current_job, run_job
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
struct job { long id; long result; };
struct job *current_job;

static void on_crash(int signal) { abort(); }
__attribute__((noinline)) void *run_job(void *unused) { current_job->result = 7; return NULL; }

int main(void) {
    pthread_t worker;
    signal(SIGSEGV, on_crash);
    pthread_create(&worker, NULL, run_job, NULL);
    pthread_join(worker, NULL);
}
