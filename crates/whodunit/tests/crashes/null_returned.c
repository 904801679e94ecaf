// cause: null-dereference
// names: user, find_user, greet
#include <stdio.h>
#include <string.h>
struct user { char name[16]; int visits; };
struct user users[] = {{"ada", 1}, {"bob", 2}};

__attribute__((noinline)) struct user *find_user(const char *name) {
    for (int i = 0; i < 2; i++)
        if (!strcmp(users[i].name, name)) return &users[i];
    return NULL;
}
__attribute__((noinline)) void greet(const char *name) {
    struct user *user = find_user(name);
    user->visits++;
    printf("hello %s\n", user->name);
}
int main(int argc, char **argv) { greet(argv[0]); return 0; }
