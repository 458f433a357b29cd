//! Each page's address, links and HTML, as a pure function of the settings and the port.

use anyhow::Result;
use fastrand::Rng;

use super::{
    Settings, Shape,
    text::{MAX_PHRASE_BYTES, Text},
};

/// A page without its links and text.
pub(super) const MAX_FRAME_BYTES: usize = 240 + 2 * MAX_PHRASE_BYTES;
pub(super) const MAX_LINK_BYTES: usize = 72 + MAX_PHRASE_BYTES;

/// A graph's first links form a tree, which is what makes every page reachable.
const MAX_CHILDREN: u32 = 4;
const FOOT: &str = "</main></body></html>\n";

pub struct Pages {
    settings: Settings,
    text: Text,
    /// What comes before and after the domain's number in an origin.
    origin: (&'static str, String),
}

impl Pages {
    pub fn new(settings: Settings, port: u16) -> Result<Self> {
        settings.check()?;
        let origin = (if settings.tls { "https://d" } else { "http://d" }, format!(".test:{port}"));
        Ok(Self { text: Text::new(settings.random_seed), settings, origin })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn url(&self, page: u32) -> String {
        let mut digits = (itoa::Buffer::new(), itoa::Buffer::new());
        let is_home = self.settings.broad && page < self.settings.domains;
        let (folder, name) = if is_home { ("/", "") } else { ("/p/", digits.1.format(page)) };
        [self.origin.0, digits.0.format(self.domain_of(page)), &self.origin.1, folder, name].concat()
    }

    pub fn domain_of(&self, page: u32) -> u32 {
        page % self.settings.domains
    }

    /// Whether the page answers 500.
    pub fn fails(&self, page: u32) -> bool {
        page != 0 && self.rng(page, Purpose::Failure).f64() < self.settings.error_rate
    }

    pub fn links(&self, page: u32) -> impl Iterator<Item = u32> {
        let Settings { pages, domains, links, shape, .. } = self.settings;
        let (count, children) = match shape {
            Shape::Graph => (links, links.min(MAX_CHILDREN)),
            Shape::Chain => (u32::from(page + 1 < pages), 1),
        };
        let domain = self.domain_of(page);
        let mut rng = self.rng(page, Purpose::Links);
        (0..count).map(move |index| {
            let child = u64::from(page) * u64::from(children) + u64::from(index) + 1;
            if index < children && child < u64::from(pages) {
                child as u32
            } else if rng.u8(..4) == 0 {
                rng.u32(..pages)
            } else {
                // As on the real web, most links stay on their site.
                domain + domains * rng.u32(..(pages - domain).div_ceil(domains))
            }
        })
    }

    /// Appends exactly `page_bytes`.
    pub fn write(&self, page: u32, out: &mut Vec<u8>) {
        let end = out.len() + self.settings.page_bytes;
        let mut rng = self.rng(page, Purpose::Text);
        let mut digits = itoa::Buffer::new();
        let title = self.text.phrase(&mut rng);
        append(out, ["<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n<title>", title]);
        append(out, [" | Page ", digits.format(page), "</title></head>\n<body><nav><ul>\n"]);
        for link in self.links(page) {
            append(out, ["<li><a href=\""]);
            if self.domain_of(link) != self.domain_of(page) {
                append(out, [self.origin.0, digits.format(self.domain_of(link)), &self.origin.1]);
            }
            append(out, ["/p/", digits.format(link), "\">", self.text.phrase(&mut rng), "</a></li>\n"]);
        }
        append(out, ["</ul></nav>\n<main><h1>", title, "</h1>\n"]);
        self.text.fill(out, end - out.len() - FOOT.len(), &mut rng);
        append(out, [FOOT]);
    }

    /// The domain that a Host header or a TLS server name means.
    pub(super) fn find_domain(&self, host: &str) -> Option<u32> {
        let name = host.split_once(':').map_or(host, |(name, _port)| name);
        name.strip_prefix('d')?.strip_suffix(".test")?.parse().ok().filter(|&domain| domain < self.settings.domains)
    }

    pub(super) fn find_page(&self, domain: u32, path: &str) -> Option<u32> {
        if self.settings.broad && path == "/" {
            return Some(domain);
        }
        let page = path.strip_prefix("/p/")?.parse().ok()?;
        (page < self.settings.pages && self.domain_of(page) == domain).then_some(page)
    }

    fn rng(&self, page: u32, purpose: Purpose) -> Rng {
        let web = Rng::with_seed(self.settings.random_seed).u64(..);
        Rng::with_seed(web ^ (u64::from(page) << 2 | purpose as u64)).fork()
    }
}

/// Keeps a page's random choices independent of each other.
enum Purpose {
    Failure,
    Links,
    Text,
}

pub(super) fn append<const N: usize>(out: &mut Vec<u8>, parts: [&str; N]) {
    for part in parts {
        out.extend_from_slice(part.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn pages(settings: Settings) -> Pages {
        Pages::new(settings, 65535).unwrap()
    }

    fn html(pages: &Pages, page: u32) -> String {
        let mut out = Vec::new();
        pages.write(page, &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_page_depends_only_on_the_settings() {
        let page = |random_seed| html(&pages(Settings { random_seed, ..Settings::default() }), 7);
        assert_eq!(page(1), page(1));
        assert_ne!(page(1), page(2));
    }

    #[test]
    fn the_html_of_page_0_leads_to_every_page() {
        for (shape, links) in [(Shape::Graph, 1), (Shape::Graph, 6), (Shape::Chain, 4)] {
            let pages = pages(Settings { shape, links, pages: 1000, domains: 7, ..Settings::default() });
            let (mut seen, mut queue) = (HashSet::from([0]), vec![0]);
            while let Some(page) = queue.pop() {
                for rest in html(&pages, page).split("href=\"").skip(1) {
                    let href = rest.split_once('"').unwrap().0;
                    let (origin, path) = href.split_at(href.find("/p/").unwrap());
                    let host = origin.strip_prefix("http://");
                    let domain = host.map_or(pages.domain_of(page), |host| pages.find_domain(host).unwrap());
                    let link = pages.find_page(domain, path).unwrap();
                    queue.extend(seen.insert(link).then_some(link));
                }
            }
            assert_eq!(seen.len(), 1000);
        }
    }

    #[test]
    fn pages_have_exactly_their_size() {
        for page_bytes in [MAX_FRAME_BYTES + 4 * MAX_LINK_BYTES, 20_000, 3 << 20] {
            let most = 1_000_000_000;
            let pages = pages(Settings { page_bytes, pages: most, domains: most, tls: true, ..Settings::default() });
            assert!((0..50).all(|step| html(&pages, step * 20_000_000).len() == page_bytes));
        }
    }

    #[test]
    fn pages_compress_as_real_ones_do() {
        let pages = pages(Settings { page_bytes: 20_480, links: 40, ..Settings::default() });
        let compressed = |page| zstd::bulk::compress(html(&pages, page).as_bytes(), 1).unwrap().len();
        let ratio = 20.0 * 20_480.0 / (0..20).map(compressed).sum::<usize>() as f64;
        assert!((4.0..6.0).contains(&ratio), "{ratio}");
    }

    #[test]
    fn the_error_rate_is_the_share_of_pages_that_fail() {
        let pages = pages(Settings { error_rate: 0.1, ..Settings::default() });
        assert!((900..1100).contains(&(0..10_000).filter(|&page| pages.fails(page)).count()));
    }
}
