// cause: deadlock
// names: STOCK, ORDERS
use std::sync::{Barrier, Mutex};
use std::{process, thread, time::Duration};

static STOCK: Mutex<u32> = Mutex::new(0);
static ORDERS: Mutex<u32> = Mutex::new(0);
static BOTH_HOLD_ONE: Barrier = Barrier::new(2);

#[inline(never)]
fn transfer(from: &Mutex<u32>, to: &Mutex<u32>) {
    let source = from.lock().unwrap();
    BOTH_HOLD_ONE.wait();
    *to.lock().unwrap() += *source;
}

fn main() {
    thread::spawn(|| transfer(&STOCK, &ORDERS));
    thread::spawn(|| transfer(&ORDERS, &STOCK));
    thread::sleep(Duration::from_secs(1));
    process::abort();
}
