use super::check_callers;

#[test]
fn c_respects_static_and_sees_macros_and_tables() {
    check_callers(
        "src/money.c:convert",
        &[
            (
                "include/money.h",
                "int convert(int x);\n#define TWICE(x) convert(convert(x)) /* CERTAIN */\n",
            ),
            ("src/money.c", "#include \"money.h\"\nint convert(int x) { return x; }\n"),
            (
                "src/units.c",
                "static int convert(int x) { return x; }\nint f(void) { return convert(1); }\n",
            ),
            (
                "src/cart.c",
                "#include \"money.h\"
static struct ops table = { .apply = convert }; /* POSSIBLE */
int total(void) { return convert(1); } /* CERTAIN */
int run(struct ops *ops) { return ops->apply(1); } /* POSSIBLE */
int other(struct pair *pair) { return pair->apply(1, 2); }
int shadowed(int (*convert)(int)) { return convert(1); }
",
            ),
        ],
    );
}

#[test]
fn cpp_joins_declarations_to_definitions() {
    check_callers(
        "shop::Book::price",
        &[
            (
                "book.h",
                "namespace shop {
class Item { public: virtual int price(int tax = 0); };
class Book : public Item { public: int price(int tax = 0) override; int total(); };
struct Pen { int price(); };
}
",
            ),
            (
                "book.cc",
                "#include \"book.h\"
namespace shop {
int Book::price(int tax) { return Item::price(tax); }
int Book::total() { return price(); } // CERTAIN
}
",
            ),
            (
                "cart.cc",
                "#include \"book.h\"
int sum(const std::unique_ptr<shop::Book>& book, shop::Item* item, shop::Pen pen) {
  book->price(1); // CERTAIN
  auto made = std::make_shared<shop::Book>();
  made->price(); // CERTAIN
  item->price(); // POSSIBLE
  return pen.price();
}
",
            ),
        ],
    );
}

#[test]
fn objective_c_matches_whole_selectors() {
    check_callers(
        "-[Book priceFor:tax:]",
        &[
            (
                "Book.h",
                "@interface Book : NSObject\n- (int)priceFor:(int)n tax:(int)t;\n- (int)priceFor:(int)n;\n@end\n",
            ),
            (
                "Book.m",
                "#import \"Book.h\"
@implementation Book
- (int)priceFor:(int)n tax:(int)t { return n; }
- (int)priceFor:(int)n { return [self priceFor:n tax:0]; } // CERTAIN
@end
",
            ),
            (
                "Cart.m",
                "#import \"Book.h\"
@interface Cart : NSObject
@property Book *book;
@end
@implementation Cart
- (void)sum:(id)unknown {
    [self.book priceFor:1 tax:2]; // CERTAIN
    [_book priceFor:1 tax:2]; // CERTAIN
    [[[Book alloc] init] priceFor:1 tax:2]; // CERTAIN
    [self.book priceFor:1];
    [unknown priceFor:1 tax:2]; // POSSIBLE
}
@end
",
            ),
        ],
    );
}

#[test]
fn rust_follows_modules_crates_and_traits() {
    check_callers(
        "Book::price",
        &[
            ("items/Cargo.toml", "[package]\nname = \"shop-items\"\n"),
            (
                "items/src/lib.rs",
                "mod book;\nmod pricing;\npub use book::{Book, Pen};\npub trait Priced { fn price(&self) -> u32; }\n",
            ),
            (
                "items/src/book.rs",
                "pub struct Book;
pub struct Pen;
impl Book { pub fn load() -> Result<Self, Error> { Ok(Book) } }
impl Pen { pub fn price(&self) -> u32 { 1 } }
#[cfg(test)]
mod tests {
    use super::*;
    fn check(book: Book) { assert_eq!(book.price(), 1); } // CERTAIN
}
",
            ),
            (
                "items/src/pricing.rs",
                "use crate::{Book, Priced};\nimpl Priced for Book { fn price(&self) -> u32 { 1 } }\n",
            ),
            (
                "app/src/main.rs",
                "use shop_items::{Book, Pen, Priced};
fn sum(books: Vec<Book>, pen: &Pen, any: &dyn Priced) {
    let book = Book::load()?;
    book.price(); // CERTAIN
    for book in &books { book.price(); } // CERTAIN
    pen.price();
    any.price(); // POSSIBLE
}
",
            ),
        ],
    );
}

#[test]
fn go_follows_packages_embedding_and_interfaces() {
    check_callers(
        "items.(*Book).Price",
        &[
            ("go.mod", "module example.com/shop\n"),
            (
                "items/book.go",
                "package items\ntype Book struct{}\ntype Pen struct{}\nfunc Load() (*Book, error) { return nil, nil }\n",
            ),
            (
                "items/price.go",
                "package items\nfunc (b *Book) Price() int { return 1 }\nfunc (p Pen) Price() int { return 2 }\n",
            ),
            (
                "main.go",
                "package main
import goods \"example.com/shop/items\"
type Priced interface { Price() int }
type Gift struct { *goods.Book }
func sum(gift Gift, pen goods.Pen, any Priced, all []*goods.Book) {
    book, _ := goods.Load()
    book.Price() // CERTAIN
    gift.Price() // CERTAIN
    for _, each := range all { each.Price() } // CERTAIN
    pen.Price()
    any.Price() // POSSIBLE
}
",
            ),
        ],
    );
}

#[test]
fn java_and_kotlin_follow_packages_and_overloads() {
    check_callers(
        "items/Book.java:3",
        &[
            (
                "src/shop/items/Book.java",
                "package shop.items;
public class Book implements Priced {
    public int price(String currency) { return 1; }
    public int price(Book other) { return price(\"EUR\"); } // CERTAIN
    public int price() { return price(this); }
}
",
            ),
            (
                "src/shop/items/Priced.java",
                "package shop.items;\npublic interface Priced { int price(String currency); }\n",
            ),
            (
                "src/shop/old/Book.java",
                "package shop.old;\npublic class Book { int price(String c) { return 0; } void f(Book b) { b.price(\"\"); } }\n",
            ),
            (
                "src/shop/Cart.java",
                "package shop;
import java.util.List;
import shop.items.*;
class Cart {
    private List<Book> books;
    void sum(Priced any, String currency) {
        books.get(0).price(currency); // CERTAIN
        var book = new Book();
        book.price(currency); // CERTAIN
        any.price(currency); // POSSIBLE
    }
}
",
            ),
            (
                "src/shop/Till.kt",
                "package shop
import shop.items.Book as Volume
class Till(private val book: Volume?) {
    fun sum() = book?.price(\"EUR\") // CERTAIN
}
fun Volume.cost() = price(\"EUR\") // CERTAIN
",
            ),
        ],
    );
}

#[test]
fn csharp_follows_usings_and_partial_classes() {
    check_callers(
        "Shop.Items.Book.Price",
        &[
            (
                "Book.cs",
                "namespace Shop.Items { public partial class Book { int Total() => Price(); } } // CERTAIN\n",
            ),
            (
                "Book.Pricing.cs",
                "namespace Shop.Items;\npublic partial class Book { public int Price() { return 1; } }\n",
            ),
            (
                "Old/Book.cs",
                "namespace Shop.Old;\npublic class Book { public int Price() => 0; }\n",
            ),
            (
                "Cart.cs",
                "using Shop.Items;
namespace Shop;
class Cart {
    public Book Book { get; set; }
    void Sum(Shop.Old.Book old) {
        Book?.Price(); // CERTAIN
        var made = new Book();
        made.Price(); // CERTAIN
        old.Price();
    }
}
",
            ),
        ],
    );
}

#[test]
fn swift_follows_extensions_and_labels() {
    check_callers(
        "Pricing.swift:2",
        &[
            (
                "Book.swift",
                "struct Book { func total() -> Int { price(in: \"EUR\") } } // CERTAIN\nstruct Pen { func price(in currency: String) -> Int { 1 } }\n",
            ),
            (
                "Pricing.swift",
                "extension Book {\n    func price(in currency: String) -> Int { 1 }\n\n    func price(at date: String) -> Int { 1 }\n}\n",
            ),
            (
                "Cart.swift",
                "class Cart {
    var book: Book?
    func sum(pen: Pen) {
        guard let found = book else { return }
        found.price(in: \"EUR\") // CERTAIN
        Book().price(in: \"EUR\") // CERTAIN
        found.price(at: \"noon\")
        pen.price(in: \"EUR\")
    }
}
",
            ),
        ],
    );
}
