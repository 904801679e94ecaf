// cause: assertion
// names: withdraw, account->balance >= amount
#include <assert.h>
struct account { long balance; };

__attribute__((noinline)) void withdraw(struct account *account, long amount) {
    assert(account->balance >= amount);
    account->balance -= amount;
}
int main(int argc, char **argv) {
    struct account account = {argc};
    withdraw(&account, 50);
    return account.balance;
}
