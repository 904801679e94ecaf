// cause: null-dereference
// names: next
#include <stdio.h>
#include <stdlib.h>
struct node { long key; long value; struct node *next; };

__attribute__((noinline)) long pop(struct node *head) {
    struct node *next = head->next;
    free(head);
    return next->value;
}
int main(void) { printf("%ld\n", pop(calloc(1, sizeof(struct node)))); }
