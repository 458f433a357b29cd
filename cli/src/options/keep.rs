//! What a crawl keeps of each page.

use clap::{Args, ValueEnum};
use trawlnet_export::Needs;
use trawlnet_extract::{Column, Download, Field, Recipe};
use trawlnet_proto::Extraction;

use super::StepOptions;
use crate::values;

const FILE_EXTENSIONS: &str = "pdf csv tsv xls xlsx ods doc docx odt rtf ppt pptx odp epub zip gz tgz bz2 xz 7z";

#[derive(Args)]
#[command(next_help_heading = "What to keep")]
pub struct KeepOptions {
    /// Add a field: the text of the first match, an attribute with CSS@attr, or xpath:EXPR
    #[arg(long, value_name = "NAME=CSS", value_parser = values::field)]
    field: Vec<(String, Field)>,
    /// Add columns
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    with: Vec<Extra>,
    /// Run this JavaScript module on each page, and before any request. `trawlnet types` describes what it gets
    #[arg(long, value_name = "FILE", value_parser = StepOptions::of_script)]
    pub step: Vec<StepOptions>,
    /// The project file's fields and rules.
    #[arg(skip)]
    pub recipe: Recipe,
}

#[derive(Args, Default)]
#[command(next_help_heading = "What to keep")]
pub struct BodyOptions {
    /// Download `images`, `pdfs`, `files`, each page's `assets`, or what a selector matches, also from other hosts
    #[arg(long, value_name = "KIND|CSS", value_parser = Wish::parse)]
    pub download: Vec<Wish>,
    /// Do not keep the pages' bodies in the store
    #[arg(long)]
    no_bodies: bool,
    /// A page or file that is larger after decoding is recorded as too_large
    #[arg(long, value_name = "SIZE", default_value = "32MiB", value_parser = values::size)]
    pub max_body: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Extra {
    /// Every link of the page
    Links,
    /// Description, canonical URL, language, Open Graph, Twitter cards, JSON-LD and microdata
    Meta,
    /// The main content
    Text,
    /// The same, as Markdown
    Markdown,
    /// 64 bits, of which near-duplicates share nearly all
    Simhash,
    /// The whole body
    Html,
}

/// A value of `--download`.
#[derive(Clone)]
pub enum Wish {
    Images,
    Pdfs,
    Files,
    Assets,
    Matches(Box<Download>),
}

impl Wish {
    pub fn parse(text: &str) -> Result<Self, String> {
        Ok(match text.trim() {
            "images" => Self::Images,
            "pdfs" => Self::Pdfs,
            "files" => Self::Files,
            "assets" => Self::Assets,
            // Each is a selector too, of an element that no page has.
            "image" | "pdf" | "file" | "asset" => {
                return Err(format!("there is no download of the kind {text}; write {text}s"));
            }
            list if list.split(',').any(|word| ["images", "pdfs", "files", "assets"].contains(&word.trim())) => {
                return Err("name each kind by itself, like --download images --download pdfs".into());
            }
            selector => Self::Matches(selector.parse::<Download>().map_err(|error| error.to_string())?.into()),
        })
    }

    fn download(&self) -> Option<Download> {
        let links_to = |extensions: &str| {
            let link = |extension| {
                format!("a[href$='.{extension}' i], a[href*='.{extension}?' i], a[href*='.{extension}#' i]")
            };
            Vec::from_iter(extensions.split(' ').map(link)).join(", ")
        };
        let selector = match self {
            Self::Images => "img".into(),
            Self::Pdfs => links_to("pdf"),
            Self::Files => links_to(FILE_EXTENSIONS) + ", a[download]",
            Self::Assets => return None,
            Self::Matches(download) => return Some(Download::clone(download)),
        };
        selector.parse().ok()
    }

    /// A link may lead to one without saying so in its URL.
    fn media_type(&self) -> Option<&'static str> {
        match self {
            Self::Images => Some("image/"),
            Self::Pdfs => Some("application/pdf"),
            Self::Files => Some(""),
            Self::Assets | Self::Matches(_) => None,
        }
    }
}

impl KeepOptions {
    fn whole_recipe(&self, bodies: &BodyOptions) -> Result<Recipe, String> {
        let mut recipe = self.recipe.clone();
        for (at, (name, field)) in self.field.iter().enumerate() {
            if self.field[..at].iter().any(|(other, _)| other == name) {
                return Err(format!("--field {name} is given twice; give each field its own name"));
            }
            recipe.set_field(name, field);
        }
        recipe.download.extend(bodies.download.iter().filter_map(Wish::download));
        Ok(recipe)
    }

    /// With what the outputs need kept.
    pub fn extraction(
        &self,
        bodies: &BodyOptions,
        needs: Needs,
        chunk_size: Option<u32>,
    ) -> Result<Extraction, String> {
        let (recipe, with) = (self.whole_recipe(bodies)?, |extra| self.with.contains(&extra));
        let field = |Column { name, is_number, is_list, is_of_pages, is_of_rows }| trawlnet_proto::Field {
            name,
            is_number,
            is_list,
            is_of_pages,
            is_of_rows,
            is_untyped: false,
        };
        let has_downloads = recipe.has_downloads() || !bodies.download.is_empty();
        Ok(Extraction {
            fields: recipe.columns()?.into_iter().map(field).collect(),
            recipe: if recipe.is_empty() { String::new() } else { serde_json::to_string(&recipe).expect("it is data") },
            with_links: with(Extra::Links),
            with_html: with(Extra::Html),
            with_meta: with(Extra::Meta),
            with_text: with(Extra::Text),
            with_markdown: with(Extra::Markdown) || needs.markdown || chunk_size.is_some(),
            with_simhash: with(Extra::Simhash),
            chunk_size: chunk_size.unwrap_or_default(),
            keep_bodies: !bodies.no_bodies,
            keep_headers: needs.headers,
            // An archive takes every file. A ZIP or a folder does unless it is told which.
            keep_media: needs.media && (needs.headers || !has_downloads),
            keep_types: bodies.download.iter().filter_map(Wish::media_type).map(Into::into).collect(),
            has_downloads,
            carries: recipe.carries(),
            with_assets: bodies.download.iter().any(|wish| matches!(wish, Wish::Assets)),
            steps: self.step.iter().map(StepOptions::step).collect::<Result<_, _>>()?,
            rendering: None,
            seed_columns: Vec::new(),
        })
    }
}
