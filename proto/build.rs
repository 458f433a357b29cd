fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=trawlnet");
    let files = ["control", "stored", "work"].map(|name| format!("trawlnet/v1/{name}.proto"));
    tonic_prost_build::configure()
        .bytes(".")
        .btree_map(".")
        .skip_debug([".trawlnet.v1.Header"])
        .compile_fds(protox::compile(files, ["."])?)?;
    Ok(())
}
