// cause: use-after-free
// names: node, clear
#include <stdio.h>
#include <stdlib.h>
struct node { struct node *next; long value; };
long sum;

__attribute__((noinline)) void release(struct node *node) { sum += node->value; free(node); }
__attribute__((noinline)) void clear(struct node *head) {
    for (struct node *node = head; node; node = node->next) release(node);
}
int main(void) {
    struct node *head = NULL;
    for (int i = 0; i < 4; i++) {
        struct node *node = malloc(sizeof *node);
        *node = (struct node){head, i};
        head = node;
    }
    clear(head);
    printf("%ld\n", sum);
}
