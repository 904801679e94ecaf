// cause: use-after-free
// names: session, close_session
#include <stdio.h>
#include <stdlib.h>
struct peer { int id; int port; };
struct session { long id; struct peer *peer; char name[24]; };
struct peer peer = {1, 443};
struct session *last;

__attribute__((noinline)) void close_session(struct session *closing) { free(closing); }
__attribute__((noinline)) int port_of(struct session *session) { return session->peer->port; }

int main(void) {
    last = malloc(sizeof *last);
    last->peer = &peer;
    close_session(last);
    printf("%d\n", port_of(last));
}
