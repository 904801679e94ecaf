use super::*;

/// Compares the definitions, imports and calls of a file, each list joined by spaces.
#[track_caller]
fn check(path: &str, text: &str, [definitions, imports, calls]: [&str; 3]) {
    let join = |items: Vec<String>| items.join(" ");
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let outline = outline(path, &text).unwrap();
        let defined = outline.definitions.iter().map(|d| format!("{}:{}", d.kind, d.qualified));
        let imported = outline.imports.iter().map(|i| format!("{}>{}", i.module, i.alias));
        let called = outline.calls.iter().map(|call| format!("{}@{}", call.name, call.line));
        let found = [join(defined.collect()), join(imported.collect()), join(called.collect())];
        assert_eq!(found, [definitions, imports, calls]);
    }
}

#[test]
fn c() {
    let text = "#include \"cart.h\"
#define DROP(p) release(p)
typedef struct { int count; int (*visit)(void); } cart;
static cart *make(int count);
JNIEXPORT long JNICALL total(const cart *c) {
    return sum(c) + c->visit();
}
";
    let definitions =
        "macro:DROP class:cart field:cart.count field:cart.visit function:make function:total";
    check("a.c", text, [definitions, "cart.h>", "release@2 sum@6 visit@6"]);
}

#[test]
fn cpp() {
    let text = "namespace shop {
class SHOP_API Cart : public Base { Item* item_; public: Cart(); long total() const; };
Cart::Cart() : item_(new Item(1)) {}
long Cart::total() const { delete item_; return util::math::sum(item_->price<int>()); }
}
";
    let definitions = "namespace:shop class:Cart field:Cart.item_ constructor:Cart.Cart \
                       method:Cart.total constructor:Cart.Cart method:Cart.total";
    check("a.h", text, [definitions, "", "Item@3 delete@4 price@4 sum@4"]);
}

#[test]
fn objective_c() {
    let text = "#import \"Item.h\"
@interface Cart : NSObject
@property (nonatomic) Item *item;
@end
@implementation Cart
- (long)add:(Item *)item count:(int)count {
    return [[[Item alloc] init] priceFor:count tax:rate(1)];
}
@end
";
    let definitions = "class:Cart field:Cart.item extension:Cart method:Cart.add:count:";
    check("a.m", text, [definitions, "Item.h>", "Item@7 init@7 rate@7 priceFor:tax:@7"]);
}

#[test]
fn csharp() {
    let text = "using Shop.Items;
namespace Shop;
class Cart : Base {
    Item item = new Item();
    public int Count { get; set; }
    public long Total() => Sum<int>(item?.Price());
}
";
    let definitions = "class:Cart field:Cart.item field:Cart.Count method:Cart.Total";
    check("a.cs", text, [definitions, "Shop.Items>", "Item@4 Price@6 Sum@6"]);
}

#[test]
fn go() {
    let text = "package shop
import (\"fmt\"; m \"example.com/shop/money/v2\")
type Cart struct { item *Item }
func (c *Cart) Total() int { fmt.Println(Item{}); return m.Sum(c.item.Price()) }
";
    let (imports, calls) =
        ("fmt>fmt example.com/shop/money/v2>m", "Item@4 Println@4 Price@4 Sum@4");
    check("a.go", text, ["class:Cart field:Cart.item method:Cart.Total", imports, calls]);
}

#[test]
fn java() {
    let text = "package shop;
import shop.items.Item;
class Cart extends Base {
    Item item = new Item();
    Cart() {}
    long total() { return sum(item.price()); }
    interface Visitor { void visit(); }
}
";
    let definitions = "class:Cart field:Cart.item constructor:Cart.Cart method:Cart.total \
                       interface:Cart.Visitor method:Cart.Visitor.visit";
    check("A.java", text, [definitions, "shop.items>Item", "Item@4 price@6 sum@6"]);
}

#[test]
fn kotlin() {
    let text = "package shop
import shop.items.Item as Thing
class Cart(val item: Thing?) : Base() {
    fun total(): Long = sum(item!!.price()) { round(it) }
    companion object {
        fun empty() = Cart(null)
    }
}
fun Cart.clear() {}
";
    let definitions =
        "class:Cart field:Cart.item method:Cart.total method:Cart.empty method:Cart.clear";
    let calls = "Base@3 price@4 round@4 sum@4 Cart@6";
    check("a.kt", text, [definitions, "shop.items>Thing", calls]);
}

#[test]
fn javascript() {
    let text = "import Item, { sum as add } from './item';
const money = require('../money');
class Cart { total() { return add(new Item().price()); } }
const empty = () => money.zero();
Cart.prototype.clear = function () {};
";
    let definitions = "class:Cart method:Cart.total function:empty method:Cart.clear";
    let imports = "./item>Item ./item>add ../money>money";
    check("a.js", text, [definitions, imports, "Item@3 price@3 add@3 zero@4"]);
}

#[test]
fn typescript() {
    let text = "export * from './item';
interface Priced { price(): number }
export class Cart implements Priced {
    constructor(private item: Item) {}
    price(): number { return this.item!.price(); }
}
";
    let definitions = "interface:Priced method:Priced.price class:Cart \
                       constructor:Cart.constructor field:Cart.item method:Cart.price";
    check("a.ts", text, [definitions, "./item>", "price@5"]);
}

#[test]
fn arkts() {
    let text = "import native from 'libentry.so';
@Entry
@Component
struct Index {
  @State total: number = 0;
  build() {
    Column() {
      Text(native.add(1, 2))
    }
  }
}
";
    let definitions = "class:Index field:Index.total method:Index.build";
    check("a.ets", text, [definitions, "libentry.so>native", "add@8 Text@8 Column@7"]);
}

#[test]
fn php() {
    let text = "<?php
namespace Shop;
use Shop\\Items\\{Item, Price as Cost};
class Cart extends Base {
    private ?Item $item = null;
    function total() { return Cost::sum($this->item?->price(), new Item()); }
}
";
    let definitions = "class:Cart field:Cart.item method:Cart.total";
    check("a.php", text, [definitions, "Shop.Items>Item Shop.Items>Cost", "price@6 Item@6 sum@6"]);
}

#[test]
fn python() {
    let text = "import os.path
from ..items import Item as Thing
RATE = 2
class Cart(Base):
    def __init__(self):
        self.item = Thing()
    def total(self):
        def inner(): pass
        return sum(self.item.price())
";
    let definitions = "variable:RATE class:Cart constructor:Cart.__init__ field:Cart.item \
                       method:Cart.total function:Cart.total.inner";
    check("a.py", text, [definitions, "os>os ..items>Thing", "Thing@6 price@9 sum@9"]);
}

#[test]
fn ruby() {
    let text = "require_relative 'item'
module Shop
  class Cart < Base
    attr_reader :item
    def total(rate)
      sum = Item.new.price
      sum * rate + shipping
    end
  end
end
";
    let definitions = "interface:Shop class:Shop.Cart field:Shop.Cart.item method:Shop.Cart.total";
    check("a.rb", text, [definitions, "item>", "Item@6 price@6 shipping@7"]);
}

#[test]
fn rust() {
    let text = "use crate::item::{self, Item as Thing};
struct Cart { item: Thing }
impl Priced for Cart {
    fn total(&self) -> u64 { assert!(item::valid(self.item.id())); Thing::new().price() }
}
";
    let definitions = "class:Cart field:Cart.item extension:Cart method:Cart.total";
    let calls = "id@4 valid@4 assert@4 new@4 price@4";
    check("a.rs", text, [definitions, "crate>item crate::item>Thing", calls]);
}

#[test]
fn swift() {
    let text = "import Items
class Cart: Base {
    var item: Item?
    init() { item = Item(id: 1) }
    var total: Int { sum(item!.price()) }
}
extension Cart { func clear() {} }
";
    let definitions = "class:Cart field:Cart.item constructor:Cart.init method:Cart.total \
                       extension:Cart method:Cart.clear";
    check("a.swift", text, [definitions, "Items>", "Item@4 price@5 sum@5"]);
}

#[test]
fn a_definition_starts_at_its_decorators() {
    let outline = outline("a.py", "\n@cached\n# why\n@other\ndef f():\n    pass\n\n").unwrap();
    let function = &outline.definitions[0];
    assert_eq!((function.lines.clone(), function.line), (2..=6, 5));
    assert!(outline.has_modifier(function, "cached"));
}

#[test]
fn a_call_knows_its_arguments_and_conditions() {
    let text = "void f(conn *c) {\n if (!c) return;\n if (c->idle) { free(c->buffer); }\n}";
    let outline = outline("a.c", text).unwrap();
    let call = &outline.calls[0];
    let guards = outline.guards(call.expression).map(|g| (outline.code(g.condition), g.holds));
    assert_eq!(outline.code(call.arguments[0].value), "c->buffer");
    assert_eq!(guards.collect::<Vec<_>>(), [("c->idle", true), ("!c", false)]);
}

#[test]
fn deep_nesting_is_cut_short() {
    let text = format!("x = {}1{}\ndef f(): pass\n", "f(".repeat(5000), ")".repeat(5000));
    let outline = outline("a.py", &text).unwrap();
    assert!(outline.partial);
    assert_eq!(outline.functions().count(), 1);
}

#[test]
fn other_files_have_no_outline() {
    assert!(outline("README.md", "# f()").is_none());
}
