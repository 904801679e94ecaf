// cause: deadlock
// names: ledger_lock, ->lock, audit, deposit
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
struct account { long balance; pthread_mutex_t lock; };
pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_barrier_t both_hold_one;

__attribute__((noinline)) void *audit(void *argument) {
    struct account *account = argument;
    pthread_mutex_lock(&ledger_lock);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&account->lock);
    return (void *)account->balance;
}
__attribute__((noinline)) void deposit(struct account *account) {
    pthread_mutex_lock(&account->lock);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&ledger_lock);
    account->balance++;
}
static void *watchdog(void *unused) { sleep(1); abort(); }

int main(void) {
    pthread_t thread;
    struct account *account = calloc(1, sizeof *account);
    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_create(&thread, NULL, watchdog, NULL);
    pthread_create(&thread, NULL, audit, account);
    deposit(account);
}
