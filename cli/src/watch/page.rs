//! The dashboard as one document, since each further request would cost a browser more than drawing it.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD};
use ring::digest::{SHA256, digest};

pub const ICON: &str = include_str!("assets/icon.svg");
const STYLE: &str = include_str!("assets/style.css");
/// The files share one scope.
const SCRIPT: &str =
    concat!(include_str!("assets/elements.js"), include_str!("assets/views.js"), include_str!("assets/main.js"));

pub static HTML: LazyLock<String> = LazyLock::new(|| {
    include_str!("assets/index.html").replace("{icon}", ICON).replace("{style}", STYLE).replace("{script}", SCRIPT)
});

/// Should crawled text ever become markup, it could run nothing and send nothing.
pub static POLICY: LazyLock<String> = LazyLock::new(|| {
    // A browser hashes the text as it has parsed it, and a checkout may have Windows' line ends.
    let hash = |text: &str| BASE64_STANDARD.encode(digest(&SHA256, text.replace("\r\n", "\n").as_bytes()));
    format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; img-src 'self'; connect-src 'self'; \
        base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
        hash(SCRIPT),
        hash(STYLE)
    )
});
