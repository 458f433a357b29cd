//! The `trawlnet` command with one more step, which a project names as `use = "word_count"`.

use trawlnet::steps::{Page, Step, StepError};

struct WordCount;

impl Step for WordCount {
    fn page(&self, page: &mut Page) -> Result<(), StepError> {
        let words = page.text().split_whitespace().count();
        page.set_field("words", words.into());
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    trawlnet::register_step("word_count", |_args| Ok(WordCount));
    trawlnet::main()
}
