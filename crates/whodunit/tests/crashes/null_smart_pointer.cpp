// cause: null-dereference
// names: engine_, Car::start
#include <cstdio>
#include <memory>
struct Engine { int serial = 0; int starts = 0; };
struct Car {
    int wheels = 4;
    std::unique_ptr<Engine> engine_ = std::make_unique<Engine>();
    __attribute__((noinline)) int start() { return ++engine_->starts; }
};
int main() {
    Car car;
    auto spare = std::move(car.engine_);
    std::printf("%d %p\n", car.start(), static_cast<void *>(spare.get()));
}
