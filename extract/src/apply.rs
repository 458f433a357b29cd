//! Applies a recipe, and the rule that matched, to a page's DOM.

use crate::Page;
use crate::dom::Node;
use crate::downloads::{Files, Reach};
use crate::fields::{Columns, Objects};
use crate::limits::Limit;
use crate::links::Chosen;
use crate::meta;
use crate::reader::{Reader, node_of};
use crate::recipe::{Recipe, Rule};
use crate::select::Selector;
use crate::within::Within;

pub(crate) struct Application<'a, 'd> {
    pub recipe: &'a Recipe,
    pub rule: &'a Rule,
    pub columns: &'a Columns,
    pub reader: &'a Reader<'a>,
    pub root: Node<'d>,
}

impl<'d> Application<'_, 'd> {
    /// Fills in the page's fields, rows and chosen links, and adds to its files.
    pub fn run(&self, page: &mut Page, files: &mut Files<'_>) -> Result<(), Limit> {
        let &Application { recipe, rule, columns, reader, root } = self;
        let rows = rule.rows.as_deref().map(|rows| self.scopes(rows)).transpose()?;
        let mut objects = Objects::new(reader, columns, meta::language(root).as_deref());
        if let Some(rows) = &rows {
            page.fields = objects.of_page(root, &[&recipe.fields])?;
            page.rows = Some(format!("[{}]", objects.of_each(rows, &rule.fields)?.join(",")));
        } else {
            page.fields = objects.of_page(root, &[&rule.fields, &recipe.fields])?;
        }
        page.carried = self.carried(rows.as_deref(), &mut objects)?;
        page.fills = objects.into_fills();

        page.next = self.links(rule.next.iter().map(|next| &**next))?.iter().map(str::to_owned).collect();
        if let Some(follow) = &rule.follow {
            let mut chosen = self.links(follow.0.iter().map(|follow| &**follow))?;
            page.carried.iter().try_for_each(|(url, _)| chosen.insert(reader, url.clone()))?;
            page.chosen = Some(chosen.iter().flat_map(|link| [link, "\n"]).collect());
        }

        let rows = rows.unwrap_or_default();
        for (downloads, reach) in [(&rule.download, Reach::RowsFirst), (&recipe.download, Reach::WholePage)] {
            downloads.iter().try_for_each(|download| files.add_selected(&download.0, root, &rows, reach))?;
        }
        Ok(())
    }

    fn scopes(&self, selector: &Selector) -> Result<Vec<Node<'d>>, Limit> {
        Ok(selector.select(self.root, usize::MAX)?.iter().filter_map(node_of).collect())
    }

    fn links<'s>(&self, selectors: impl Iterator<Item = &'s Selector>) -> Result<Chosen, Limit> {
        let mut chosen = Chosen::default();
        for selector in selectors {
            chosen.add(self.reader, &selector.select(self.root, usize::MAX)?)?;
        }
        Ok(chosen)
    }

    /// A page that several items link to takes the fields of the first.
    fn carried(&self, rows: Option<&[Node<'d>]>, objects: &mut Objects<'_>) -> Result<Vec<(String, String)>, Limit> {
        let Some(carry) = &self.rule.carry else { return Ok(Vec::new()) };
        let each = carry.each.as_deref().map(|each| self.scopes(each)).transpose()?;
        let within = Within::new(&carry.link, self.root);
        let (mut links, mut items, mut counts) = (Chosen::default(), Vec::new(), Vec::new());
        for &item in each.as_deref().or(rows).unwrap_or(&[self.root]) {
            let before = links.len();
            links.add(self.reader, &within.select(item)?)?;
            if links.len() > before {
                items.push(item);
                counts.push(links.len() - before);
            }
        }
        let objects = objects.of_each(&items, &carry.fields)?;
        let object_of_each_link = objects.iter().zip(counts).flat_map(|(it, count)| std::iter::repeat_n(it, count));
        let copy =
            |(url, object): (&str, &String)| self.reader.keep(object.len()).map(|()| (url.to_owned(), object.clone()));
        links.iter().zip(object_of_each_link).map(copy).collect()
    }
}
