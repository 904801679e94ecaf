"""A small program with a bug, for trying `whodunit analyze`."""

from typing import Any

from catalog import lookup


class Item:
    def __init__(self, name: str, count: int) -> None:
        self.product: Any = lookup(name)
        self.count = count


def price_of(item: Item) -> int:
    return int(item.product.cents * item.count)


if __name__ == "__main__":
    print(sum(price_of(item) for item in [Item("coffee", 1), Item("tea", 2)]))
