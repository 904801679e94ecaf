// cause: use-after-free
// names: limit_of
#[repr(C)]
struct Plan {
    id: u64,
    limit: &'static u64,
}

#[inline(never)]
fn limit_of(plan: *const Plan) -> u64 {
    unsafe { std::ptr::read_volatile((*plan).limit as *const u64 as *const u8).into() }
}

fn main() {
    let plan = std::hint::black_box(Box::new(Plan { id: 1, limit: &10 }));
    let pointer: *const Plan = &*plan;
    drop(plan);
    println!("{}", limit_of(pointer));
}
