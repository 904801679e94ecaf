// cause: double-free
// names: samples_, ~Buffer
#include <cstdio>
struct Buffer {
    int *samples_ = new int[600]();
    __attribute__((noinline)) ~Buffer() { delete[] samples_; }
};
__attribute__((noinline)) int first(Buffer copy) { return copy.samples_[0]; }

int main() {
    Buffer buffer;
    Buffer other;
    std::printf("%d\n", first(buffer));
}
