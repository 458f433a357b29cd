//! What a page declares itself to be.

use crate::dom::Node;
use crate::reader::raw_text;

/// Parts of the names of tools that make documentation: DocBook, Docusaurus, Docutils, MkDocs, rustdoc and the like.
const GENERATORS: [&str; 8] = ["doc", "doxygen", "antora", "gitbook", "sphinx", "starlight", "texinfo", "vitepress"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Genre {
    Unknown,
    /// By Open Graph or other tags that publishing systems claim for any page.
    LooseArticle,
    /// A product, a thread or a listing.
    Other,
    Article,
    Documentation,
}

impl Genre {
    pub fn of(page: Node<'_>) -> Genre {
        page.descendants().filter(|node| node.is_element()).map(of_element).max().unwrap_or(Genre::Unknown)
    }
}

fn of_element(node: Node<'_>) -> Genre {
    let is = |name, value: &str| node.attribute(name).is_some_and(|found| found.eq_ignore_ascii_case(value));
    let is_about = |property| is("property", property) || is("name", property);
    match node.name() {
        "meta" if is_about("og:type") && is("content", "article") => Genre::LooseArticle,
        "meta" if is_about("og:type") && is("content", "product") => Genre::Other,
        "meta" if is_about("article:published_time") => Genre::Article,
        "meta" if ["article:author", "article:section", "news_keywords"].into_iter().any(is_about) => {
            Genre::LooseArticle
        }
        "link" if is("rel", "amphtml") => Genre::LooseArticle,
        "meta" if is("name", "generator") => {
            let generator = node.attribute("content").unwrap_or_default().to_ascii_lowercase();
            if GENERATORS.iter().any(|name| generator.contains(name)) { Genre::Documentation } else { Genre::Unknown }
        }
        "script" if is("type", "application/ld+json") => {
            let json = raw_text(node);
            let types = json.split("\"@type\"").skip(1).filter_map(|rest| rest.split('"').nth(1));
            types.map(of_type).max().unwrap_or(Genre::Unknown)
        }
        _ => node.attribute("itemtype").map_or(Genre::Unknown, |url| of_type(url.rsplit('/').next().unwrap_or(&url))),
    }
}

/// Reads the name of a schema.org type.
fn of_type(name: &str) -> Genre {
    match name {
        "Product" | "DiscussionForumPosting" | "QAPage" | "CollectionPage" | "TechArticle" => Genre::Other,
        _ if name.ends_with("Article") || name.ends_with("BlogPosting") => Genre::Article,
        _ => Genre::Unknown,
    }
}
