// cause: double-free
// names: body, finish, fail
#include <stdlib.h>
#include <string.h>
struct request { int status; char *body; };

__attribute__((noinline)) void fail(struct request *request) { request->status = 500; free(request->body); }
__attribute__((noinline)) void finish(struct request *request) { free(request->body); }

int main(void) {
    struct request request = {200, strdup("payload")};
    fail(&request);
    finish(&request);
    return request.status;
}
