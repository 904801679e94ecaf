use cpp_demangle::DemangleOptions;

/// A C++, Rust or Swift symbol as its source names it, without parameters. Others stay as they are.
pub(crate) fn demangle(symbol: &str) -> String {
    let rust = || {
        // Rust's older scheme is C++'s with a hash at the end.
        let is_rust = symbol.starts_with("_R") || symbol.contains("17h");
        Some(format!("{:#}", rustc_demangle::try_demangle(symbol).ok().filter(|_| is_rust)?))
    };
    let msvc = || {
        let symbol = Some(symbol).filter(|symbol| symbol.starts_with('?'))?;
        msvc_demangler::demangle(symbol, msvc_demangler::DemangleFlags::NAME_ONLY).ok()
    };
    rust()
        .or_else(|| itanium(symbol.split('.').next().filter(|name| name.starts_with("_Z"))?))
        .or_else(msvc)
        .or_else(|| super::swift::demangle(symbol))
        .unwrap_or_else(|| without_clone_suffix(symbol).to_owned())
}

/// The type that a C++ `type_info` names.
pub(crate) fn demangle_type(name: &str) -> String {
    let name = name.trim_start_matches('*');
    itanium(name).unwrap_or_else(|| name.to_owned())
}

fn itanium(symbol: &str) -> Option<String> {
    let options = DemangleOptions::new().no_params().no_return_type();
    let name = cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok()?;
    Some(name.replace("[abi:cxx11]", ""))
}

/// Optimisers split and copy functions, and name the pieces `parse.cold` or `parse.part.0`.
fn without_clone_suffix(symbol: &str) -> &str {
    let suffixes = [".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm."];
    let start = suffixes.iter().filter_map(|suffix| symbol.find(suffix)).min();
    &symbol[..start.unwrap_or(symbol.len())]
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_read_as_in_the_source() {
        for (symbol, name) in [
            ("_ZNK4shop4Cart5totalEi", "shop::Cart::total"),
            ("_ZN4shop5total17h0123456789abcdefE", "shop::total"),
            ("_RNvCs1234_4shop5total", "shop::total"),
            ("?total@Cart@shop@@QEAAHH@Z", "shop::Cart::total"),
            ("$s4Shop4CartC5totalSiyF", "Shop.Cart.total"),
            ("$s4Shop4CartV5countSivg", "Shop.Cart.count.getter"),
            (
                "$s4Shop18CartViewControllerC04loadC0yyFyycfU_",
                "closure in Shop.CartViewController.loadView",
            ),
            ("$s4Shop4CartCACycfC", "Shop.Cart.init"),
            ("$s4Shop4CartCfD", "Shop.Cart.deinit"),
            ("parse.part.0", "parse"),
            ("i", "i"),
        ] {
            assert_eq!(super::demangle(symbol), name);
        }
    }
}
