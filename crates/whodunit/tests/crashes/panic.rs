// cause: uncaught-exception
// names: the len is 2 but the index is 7, pick
// flags: -Cpanic=abort
#[inline(never)]
fn pick(prices: &[u32], at: usize) -> u32 {
    prices[at]
}

fn main() {
    println!("{}", pick(&[3, 4], std::env::args().count() + 6));
}
