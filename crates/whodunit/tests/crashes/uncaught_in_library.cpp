// cause: uncaught-exception
// names: std::out_of_range, third
#include <thread>
#include <vector>

__attribute__((noinline)) int third(const std::vector<int> &values) { return values.at(2); }

int main() {
    int result = 0;
    std::thread([&] { result = third({1}); }).join();
    return result;
}
