// cause: uncaught-exception
// names: the port is set, on_event
#[inline(never)]
extern "C" fn on_event(port: Option<&u16>) -> u16 {
    *port.expect("the port is set")
}

fn main() {
    println!("{}", on_event(std::hint::black_box(None)));
}
