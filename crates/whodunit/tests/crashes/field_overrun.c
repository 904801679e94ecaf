// cause: buffer-overflow
// names: ->name, on_login
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct account { char name[16]; void (*on_login)(struct account *); char note[32]; };

static void welcome(struct account *account) { puts(account->name); }
__attribute__((noinline)) void rename_account(struct account *account, const char *name) { strcpy(account->name, name); }
__attribute__((noinline)) int log_in(struct account *account) { account->on_login(account); return account->note[0]; }

int main(void) {
    struct account *account = calloc(1, sizeof *account);
    account->on_login = welcome;
    rename_account(account, "a-very-long-account-name-indeed");
    return log_in(account);
}
