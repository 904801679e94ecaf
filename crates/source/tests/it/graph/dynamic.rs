use super::check_callers;

#[test]
fn python_functions_follow_imports_aliases_and_scopes() {
    check_callers(
        "shop.money.convert",
        &[
            ("src/shop/__init__.py", "from .money import convert as exchange\n"),
            ("src/shop/money.py", "def convert(x):\n    return x\n"),
            ("src/shop/units.py", "def convert(x):\n    pass\n\nconvert(1)\n"),
            (
                "src/shop/cart.py",
                "from . import money, units
from .money import convert
import shop.money
import pint

def total(prices):
    convert(1)  # CERTAIN
    money.convert(1)  # CERTAIN
    shop.money.convert(1)  # CERTAIN
    units.convert(1)
    pint.convert(1)
    return map(convert, prices)  # POSSIBLE

def shadowed(convert):
    convert(1)
",
            ),
            ("app.py", "from shop import exchange\nexchange(1)  # CERTAIN\n"),
        ],
    );
}

#[test]
fn python_methods_follow_types_and_inheritance() {
    check_callers(
        "Book.price",
        &[
            (
                "items.py",
                "class Item:
    def price(self): ...
    def total(self):
        return self.price()  # POSSIBLE

class Book(Item):
    def price(self):
        return super().price()

class Pen(Item):
    def price(self): ...

def make():
    return Book()
",
            ),
            (
                "cart.py",
                "from items import Book, Pen, make
from typing import Optional

class Cart:
    def __init__(self):
        self.book = Book()
    def sum(self, typed: Optional[Book], books: list[Book], unknown):
        self.book.price()  # CERTAIN
        typed.price()  # CERTAIN
        make().price()  # CERTAIN
        for book in books:
            book.price()  # CERTAIN
        Pen().price()
        unknown.price(1, 2)
        unknown.price()  # POSSIBLE
",
            ),
        ],
    );
}

#[test]
fn python_constructors_are_called_by_their_heirs() {
    check_callers(
        "Item.__init__",
        &[
            (
                "items.py",
                "class Item:
    def __init__(self): ...
class Book(Item): ...
class Pen(Item):
    def __init__(self):
        super().__init__()  # CERTAIN
",
            ),
            ("app.py", "from items import Book as B, Pen\nB()  # CERTAIN\nPen()\n"),
        ],
    );
}

#[test]
fn javascript_follows_both_module_systems() {
    check_callers(
        "lib/money.js:convert",
        &[
            ("lib/money.js", "module.exports = function convert(x) { return x; };\n"),
            ("lib/units.js", "exports.convert = function (x) {};\n"),
            (
                "lib/cart.js",
                "const exchange = require('./money');
const { convert } = require('./units');
function total() {
  exchange(1); // CERTAIN
  convert(1);
}
",
            ),
            ("app.mjs", "import swap from './lib/money.js';\nswap(1); // CERTAIN\n"),
        ],
    );
}

#[test]
fn javascript_follows_object_literals_and_patterns() {
    check_callers(
        "money.ts:1",
        &[
            (
                "money.ts",
                "export function convert(x) {}
export function tools() { return { convert, other() {} }; } // POSSIBLE
",
            ),
            (
                "cart.ts",
                "import { convert, tools } from './money';
const hooks = { convert(x) { convert(x); } }; // CERTAIN
function total(options: { convert: boolean }) {
  convert(1); // CERTAIN
  tools().convert(1); // CERTAIN
  hooks.convert(1);
}
function shadowed({ convert }) { convert(1); }
const alsoShadowed = [1].map(({ convert }) => convert(1));
",
            ),
        ],
    );
}

#[test]
fn typescript_follows_barrels_path_aliases_and_interfaces() {
    check_callers(
        "Book.price",
        &[
            (
                "tsconfig.json",
                "{ // why\n \"compilerOptions\": { \"paths\": { \"@shop/*\": [\"src/*\"] } } }",
            ),
            ("src/items/index.ts", "export * from './book';\n"),
            (
                "src/items/book.ts",
                "export interface Priced { price(): number }
export class Book implements Priced { price() { return 1; } }
export class Pen { price() { return 2; } }
",
            ),
            (
                "src/cart.ts",
                "import { Book, Pen, Priced } from '@shop/items';
export class Cart {
  constructor(private book: Book, private pen: Pen) {}
  async total(any: Priced, later: Promise<Book>) {
    this.book.price(); // CERTAIN
    (await later).price(); // CERTAIN
    this.pen.price();
    any.price(); // POSSIBLE
  }
}
",
            ),
        ],
    );
}

#[test]
fn arkts_follows_packages() {
    check_callers(
        "Badge",
        &[
            ("ui/oh-package.json5", "{ \"name\": \"@shop/ui\", \"main\": \"Index.ets\" }"),
            ("ui/Index.ets", "export { Badge } from './src/main/ets/Badge';\n"),
            ("ui/src/main/ets/Badge.ets", "@Component\nexport struct Badge {\n  build() {}\n}\n"),
            ("entry/Other.ets", "import { Badge } from '@kit.ArkUI';\nBadge();\n"),
            (
                "entry/Page.ets",
                "import { Badge } from '@shop/ui';
@Entry
@Component
struct Page {
  build() {
    Column() {
      Badge({ count: 1 }) // CERTAIN
    }
  }
}
",
            ),
        ],
    );
}

#[test]
fn ruby_follows_constants_mixins_and_reopened_classes() {
    check_callers(
        "Shop::Book#price",
        &[
            (
                "lib/shop/book.rb",
                "module Shop\n  class Book\n    def total\n      price # CERTAIN\n    end\n  end\nend\n",
            ),
            (
                "lib/shop/pricing.rb",
                "module Shop\n  class Book\n    def price\n      1\n    end\n  end\nend\n",
            ),
            (
                "lib/shop/pen.rb",
                "module Shop\n  class Pen\n    def price\n      2\n    end\n  end\nend\n",
            ),
            (
                "lib/cart.rb",
                "class Cart
  def initialize
    @book = Shop::Book.new
  end

  def sum(unknown)
    price = 3
    @book.price + price # CERTAIN
    Shop::Pen.new.price
    unknown.price # POSSIBLE
  end
end
",
            ),
        ],
    );
}

#[test]
fn php_follows_namespaces() {
    check_callers(
        "Shop\\Items\\Book::price",
        &[
            (
                "src/Items/Book.php",
                "<?php\nnamespace Shop\\Items;\nclass Book { function price() {} static function make(): self {} }\n",
            ),
            (
                "src/Old/Book.php",
                "<?php\nnamespace Shop\\Old;\nclass Book { function price() {} }\n",
            ),
            (
                "src/Cart.php",
                "<?php
namespace Shop;
use Shop\\Items\\Book as Volume;
class Cart {
    function __construct(private Volume $book) {}
    function total(Old\\Book $old, $unknown) {
        $this->book->price(); // CERTAIN
        Volume::make()->price(); // CERTAIN
        (new \\Shop\\Items\\Book())->price(); // CERTAIN
        $old->price();
        $unknown->price(); // POSSIBLE
    }
}
",
            ),
        ],
    );
}
