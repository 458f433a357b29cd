//! Whether a page has next to nothing to read until its scripts have run.

use crate::content::is_hidden;
use crate::dom::{Dom, Edge, Name, Node};
use crate::{charset, xhtml};

/// Letters of content that a shell may have: a name, and "Loading".
const MAX_LETTERS: usize = 40;
/// The same around an empty element that is plainly meant for an app: an introduction, or a notice about cookies.
const MAX_LETTERS_AROUND_MOUNT: usize = 1000;

const MOUNT_IDS: [&str; 18] = [
    "list",
    "items",
    "products",
    "posts",
    "feed",
    "container",
    "root",
    "app",
    "application",
    "__next",
    "__nuxt",
    "___gatsby",
    "q-app",
    "svelte",
    "main",
    "content",
    "results",
    "view",
];

pub fn is_empty_shell(body: &[u8], content_type: Option<&str>) -> bool {
    letters_of_shell(body, content_type).is_some()
}

/// A shell with no content at all, beside its menus and a "Loading".
pub fn is_blank_shell(body: &[u8], content_type: Option<&str>) -> bool {
    letters_of_shell(body, content_type) == Some(0)
}

/// `None` if it is no shell.
fn letters_of_shell(body: &[u8], content_type: Option<&str>) -> Option<usize> {
    let body = xhtml::as_html(body, content_type);
    let page = charset::decode(&body, content_type);
    let dom = Dom::parse(&page).ok()?;
    let (mut has_script, mut has_empty_mount, mut letters, mut headings) = (false, false, 0, 0);
    // Each mount that is open, with the letters and headings that came before it.
    let (mut mounts, mut edges, mut in_surroundings) = (Vec::new(), dom.root().traverse(), 0usize);
    while let Some(edge) = edges.next() {
        match edge {
            Edge::Open(node) => {
                has_script |= is_program(node);
                in_surroundings += usize::from(is_surrounding(node));
                headings += usize::from(node.known_name() == Name::H1 && in_surroundings == 0);
                mounts.extend(is_mount(node).then_some((node, letters, headings)));
                if matches!(
                    node.known_name(),
                    Name::Script | Name::Style | Name::Template | Name::Noscript | Name::Title
                ) {
                    edges.skip_children();
                } else if let Some(text) = node.as_text().filter(|text| in_surroundings == 0 && !is_placeholder(text)) {
                    letters += text.chars().filter(|c| c.is_alphanumeric()).count();
                }
            }
            Edge::Close(node) => {
                in_surroundings -= usize::from(is_surrounding(node));
                if let Some((_, before, headings_before)) = mounts.pop_if(|(mount, ..)| *mount == node) {
                    has_empty_mount |= letters - before <= if headings > headings_before { 0 } else { MAX_LETTERS / 2 };
                }
            }
        }
        if letters > MAX_LETTERS_AROUND_MOUNT {
            return None;
        }
    }
    (has_script && (has_empty_mount || letters <= MAX_LETTERS)).then_some(letters)
}

fn is_placeholder(text: &str) -> bool {
    let text = Some(text.trim()).filter(|text| text.len() < 200).unwrap_or_default().to_lowercase();
    text.starts_with("loading")
        || ["please wait", "enable javascript", "requires javascript"].iter().any(|words| text.contains(words))
}

/// JSON-LD and templates are scripts too.
fn is_program(node: Node<'_>) -> bool {
    let is_javascript = |kind: &str| kind.is_empty() || kind == "module" || kind.ends_with("script");
    node.known_name() == Name::Script
        && node.attribute("type").is_none_or(|kind| is_javascript(&kind.trim().to_ascii_lowercase()))
}

fn is_surrounding(node: Node<'_>) -> bool {
    matches!(node.known_name(), Name::Nav | Name::Header | Name::Footer | Name::Aside) || is_hidden(node)
}

fn is_mount(node: Node<'_>) -> bool {
    let is_mount_id = |id: &str| {
        let is_overlay =
            ["modal", "portal", "toast", "dialog", "overlay", "fb-"].iter().any(|kind| id.starts_with(kind));
        MOUNT_IDS.contains(&id) || !is_overlay && (id.ends_with("-root") || id.ends_with("-app"))
    };
    node.is_element()
        && (node.name() == "main"
            || is_mount_id(node.name())
            || node.attribute("id").is_some_and(|id| is_mount_id(&id)))
}
