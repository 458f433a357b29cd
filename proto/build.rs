fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=trawlnet");
    let files = ["control", "stored", "work"].map(|name| format!("trawlnet/v1/{name}.proto"));
    let descriptors = protox::compile(files, ["."])?;
    std::fs::write(format!("{}/descriptors", std::env::var("OUT_DIR")?), prost::Message::encode_to_vec(&descriptors))?;
    tonic_prost_build::configure()
        .bytes(".")
        .boxed(".trawlnet.v1.Record.leads")
        .boxed(".trawlnet.v1.Record.note")
        .boxed(".trawlnet.v1.Record.body_place")
        .boxed(".trawlnet.v1.Answer.leads")
        .boxed(".trawlnet.v1.Record.version")
        .boxed(".trawlnet.v1.Record.provenance")
        .boxed(".trawlnet.v1.Answer.version")
        .boxed(".trawlnet.v1.Task.last")
        .boxed(".trawlnet.v1.Task.cached")
        .btree_map(".")
        .skip_debug([".trawlnet.v1.Header", ".trawlnet.v1.Proxy", ".trawlnet.v1.Cookie", ".trawlnet.v1.Step"])
        .compile_fds(descriptors)?;
    Ok(())
}
