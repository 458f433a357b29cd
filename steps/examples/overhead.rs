//! The CPU time that a step adds to a page: `cargo run --release -p trawlnet-steps --example overhead`.

use rustix::time::{ClockId, clock_gettime};
use trawlnet_steps::{Page, Script, Step};

const PAGES: u32 = 20_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let html = format!("<title>Shop</title><h1>Tea</h1>{}", "<li><a href=/item>An item</a> at 3.50</li>".repeat(200));
    let (url, body) = ("https://shop.example/".parse::<url::Url>()?, bytes::Bytes::from(html));
    let cpu_time = || std::time::Duration::try_from(clock_gettime(ClockId::ThreadCPUTime));
    for step in ["", "page.fields.status = page.status", "page.fields.name = page.first('h1').text", "throw Error()"] {
        let script = Script::compile("step.js", &format!("export function page(page) {{ {step} }}"), &().into())?;
        let (pages, start) = (if step.starts_with("throw") { PAGES / 100 } else { PAGES }, cpu_time()?);
        let new_page = || Page::new(url.clone(), 200, None, body.clone());
        let failures = (0..pages).filter(|_| script.page(&mut new_page()).is_err()).count();
        println!("{:>10.1?} a page, {failures} failures: {{ {step} }}", (cpu_time()? - start) / pages);
    }
    Ok(())
}
