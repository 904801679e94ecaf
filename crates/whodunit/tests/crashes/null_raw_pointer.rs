// cause: null-dereference
// names: depth_of
#[repr(C)]
struct Node {
    depth: u64,
    parent: *const Node,
}

#[inline(never)]
fn depth_of(node: &Node) -> u64 {
    unsafe { (*node.parent).depth + node.depth }
}

fn main() {
    let root = Node { depth: 0, parent: std::ptr::null() };
    println!("{}", depth_of(std::hint::black_box(&root)));
}
