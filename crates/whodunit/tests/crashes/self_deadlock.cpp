// cause: deadlock
// names: mutex_, Cache::size
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <unistd.h>
struct Cache {
    int entries_ = 0;
    std::mutex mutex_;
    __attribute__((noinline)) int size() { std::lock_guard<std::mutex> guard(mutex_); return entries_; }
    __attribute__((noinline)) void add() { std::lock_guard<std::mutex> guard(mutex_); entries_ = size() + 1; }
};
int main() {
    std::thread([] {}).join();
    std::signal(SIGALRM, [](int) { std::abort(); });
    alarm(1);
    (new Cache)->add();
}
