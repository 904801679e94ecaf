// cause: use-after-free
// names: listener, close_window
#include <cstdio>
#include <vector>
struct Listener { virtual void notify(int) = 0; };
struct Window final : Listener { int seen = 0; void notify(int event) override { seen += event; } };
struct Logger final : Listener { void notify(int event) override { std::printf("%d\n", event); } };
std::vector<Listener *> listeners;

__attribute__((noinline)) void close_window(Window *window) { delete window; }
__attribute__((noinline)) void publish(int event) {
    for (Listener *listener : listeners) listener->notify(event);
}
int main() {
    auto *window = new Window;
    listeners = {new Logger, window};
    close_window(window);
    publish(1);
}
