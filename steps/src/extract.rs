//! The built-in stage.

use trawlnet_extract::{Extractor, Recipe, Wanted};

use crate::{Page, Step, StepError, json};

type RuleFor = dyn Fn(&str) -> Option<usize> + Send + Sync;

/// Fills [`Page::found`] from an HTML page with a 2xx status. Any other HTML page gives only its title.
///
/// A field that an earlier step set wins over one of the same name, and its rows come after the extracted ones.
pub struct Extract {
    for_success: Extractor,
    for_errors: Extractor,
    rule_for: Box<RuleFor>,
}

impl Extract {
    /// `rule_for` gives the index of the recipe's rule that applies to a URL.
    pub fn new(extractor: Extractor, rule_for: impl Fn(&str) -> Option<usize> + Send + Sync + 'static) -> Extract {
        let for_errors = Extractor::new(Recipe::default(), Wanted::default()).expect("an empty recipe is valid");
        Extract { for_success: extractor, for_errors, rule_for: Box::new(rule_for) }
    }
}

impl Step for Extract {
    fn page(&self, page: &mut Page) -> Result<(), StepError> {
        if !page.is_html() {
            return Ok(());
        }
        if !(200..300).contains(&page.status) {
            page.found.title = self.for_errors.extract(&page.response(), None)?.title;
            return Ok(());
        }
        let found = self.for_success.extract(&page.response(), (self.rule_for)(page.url.as_str()))?;
        let earlier = std::mem::replace(&mut page.found, found);
        if let Some(fields) = &earlier.fields {
            json::merge(&mut page.found.fields, fields);
        }
        // Downloads name their rows by place, so the extracted rows stay first.
        if let Some(rows) = &earlier.rows {
            json::append(&mut page.found.rows, json::items(rows));
        }
        page.found.downloads.extend(earlier.downloads);
        if page.has_stopped_following {
            page.stop_following();
        }
        Ok(())
    }
}
