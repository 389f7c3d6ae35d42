//! Compiles the C++ side of the bridge. DUTs are Verilated at run time, not here.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "cosim")]
    {
        cxx_build::bridge("cosim/dut/bridge.rs").std("c++17").opt_level(2).compile("pto-bridge");
        // Only the binary gets the hooks: a program that uses the library keeps its own `fopen`.
        for object in cc::Build::new().file("cosim/inputs/open_hooks.c").compile_intermediates() {
            println!("cargo::rustc-link-arg-bins={}", object.display());
        }
        println!("cargo::rerun-if-changed=cosim/inputs/open_hooks.c");
        // `rtl` and `vectors/directed` are embedded in the binary, so adding a file to either triggers a
        // rebuild.
        for path in
            ["cosim/dut/bridge.rs", "cosim/dut/bridge.h", "cosim/dut/design.h", "rtl", "vectors/directed"]
        {
            println!("cargo::rerun-if-changed={path}");
        }
    }
}
