// cause: uncaught-exception
// names: ParseError, no closing quote, parse_header
#include <stdexcept>
#include <string>
struct ParseError : std::runtime_error { using std::runtime_error::runtime_error; };

__attribute__((noinline)) int parse_header(const std::string &line) {
    if (line.back() != '"') throw ParseError("no closing quote in " + line);
    return 0;
}
int main() { return parse_header("name=\"abc"); }
