// cause: stack-overflow
// names: descend
#[inline(never)]
fn descend(depth: u64) -> u64 {
    let depth = std::hint::black_box(depth);
    if depth == u64::MAX { 0 } else { std::hint::black_box(descend(depth + 1)) + 1 }
}

fn main() {
    println!("{}", descend(0));
}
