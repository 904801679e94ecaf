// cause: illegal-instruction
// names: check_state
__attribute__((noinline)) int check_state(int state) {
    if (state > 0) __builtin_trap();
    return state;
}
int main(int argc, char **argv) { return check_state(argc) + 1; }
