from dataclasses import dataclass


@dataclass
class Product:
    name: str
    cents: int
    retired: bool = False


PRODUCTS = {
    "coffee": Product("coffee", 450),
    "tea": Product("tea", 300, retired=True),
}


def lookup(name: str) -> Product | None:
    product = PRODUCTS[name]
    if product.retired:
        return None
    return product
