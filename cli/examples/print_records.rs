//! Crawls as a project file says, through the library, and prints each record as a line of JSON.

use std::io::{BufWriter, Write};

use trawlnet::{Crawl, Event};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = std::env::args_os().nth(1).ok_or("give the path of a project file")?;
    trawlnet::runtime()?.block_on(async {
        let mut crawl = Crawl::default().project(project).start().await?;
        let mut output = BufWriter::new(std::io::stdout());
        while let Some(event) = crawl.next().await {
            if let Event::Page(page) | Event::Error(page) = event? {
                let mut line = Vec::new();
                page.write_json(&mut line)?;
                output.write_all(line.trim_ascii_end())?;
                writeln!(output)?;
            }
        }
        Ok(output.flush()?)
    })
}
