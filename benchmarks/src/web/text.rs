//! Prose and markup, generated once, from which pages are cut.

use fastrand::Rng;

pub const MAX_PHRASE_BYTES: usize = 24;

/// Enough that two pages seldom share text, and little enough to stay in the CPU's cache.
const MARKUP_BYTES: usize = 1 << 20;
const PHRASES: usize = 1024;
const VOCABULARY: usize = 600;
const SYLLABLES: [&str; 24] = [
    "the", "an", "re", "in", "con", "ter", "al", "is", "ver", "or", "ment", "de", "ing", "pro", "es", "to", "sta",
    "li", "tion", "com", "ed", "ma", "per", "ly",
];

/// Each `@` takes a phrase and each `#` a sentence. The share of markup sets how well pages compress.
const BLOCKS: [&str; 4] = [
    "<section class=\"article-section\">\n  <h2 class=\"article-section__heading\">@</h2>\n  \
     <p class=\"article-section__text\">#</p>\n</section>\n",
    "<div class=\"card card--bordered\" data-component=\"card\">\n  <div class=\"card__body\">\n    \
     <span class=\"badge badge--secondary\">@</span>\n    <p class=\"card__text text-muted\">#</p>\n  </div>\n</div>\n",
    "<figure class=\"media media--wide\">\n  <img class=\"media__image\" src=\"/static/images/photo.jpg\" \
     width=\"640\" height=\"360\" loading=\"lazy\" alt=\"@\">\n  \
     <figcaption class=\"media__caption\">@</figcaption>\n</figure>\n",
    "<div class=\"row align-items-center\">\n  <div class=\"col-12 col-md-8 offset-md-2\">\n    \
     <p class=\"lead\"><strong>@</strong> &mdash; #</p>\n  </div>\n</div>\n",
];

pub struct Text {
    phrases: Vec<String>,
    markup: String,
    /// Where in `markup` a block starts.
    block_starts: Vec<usize>,
    /// Longer than any block.
    prose: String,
}

impl Text {
    pub fn new(random_seed: u64) -> Self {
        let mut writer = Writer::new(random_seed);
        let phrases = (0..PHRASES).map(|_| writer.phrase()).collect();
        let (mut markup, mut block_starts, mut longest_block) = (String::new(), Vec::new(), 0);
        while markup.len() < MARKUP_BYTES {
            let block = writer.block();
            longest_block = longest_block.max(block.len());
            block_starts.push(markup.len());
            markup += &block;
        }
        Self { phrases, markup, block_starts, prose: writer.words(longest_block) }
    }

    pub fn phrase(&self, rng: &mut Rng) -> &str {
        &self.phrases[rng.usize(..PHRASES)]
    }

    /// Appends exactly `bytes`: whole blocks while they fit, then bare words.
    pub fn fill(&self, out: &mut Vec<u8>, mut bytes: usize, rng: &mut Rng) {
        let mut start = self.block_starts[rng.u32(..self.block_starts.len() as u32) as usize];
        while start + bytes >= self.markup.len() {
            out.extend_from_slice(&self.markup.as_bytes()[start..]);
            bytes -= self.markup.len() - start;
            start = 0;
        }
        let end = self.block_starts[self.block_starts.partition_point(|&next| next <= start + bytes) - 1];
        out.extend_from_slice(&self.markup.as_bytes()[start..end]);
        out.extend_from_slice(&self.prose.as_bytes()[..bytes - (end - start)]);
    }
}

struct Writer {
    rng: Rng,
    vocabulary: Vec<String>,
}

impl Writer {
    fn new(random_seed: u64) -> Self {
        let mut rng = Rng::with_seed(random_seed);
        // Common words are short.
        let word = |rank: usize| (0..=(rank / 12).min(rng.usize(1..3))).filter_map(|_| rng.choice(SYLLABLES)).collect();
        let vocabulary = (0..VOCABULARY).map(word).collect();
        Self { rng, vocabulary }
    }

    /// Their frequencies follow Zipf's law.
    fn words(&mut self, count: usize) -> String {
        let word = |_| self.vocabulary[(VOCABULARY as f64).powf(self.rng.f64()) as usize - 1].as_str();
        let mut words = (0..count).map(word).collect::<Vec<_>>().join(" ");
        words[..1].make_ascii_uppercase();
        words
    }

    fn phrase(&mut self) -> String {
        let mut phrase = self.words(3);
        phrase.truncate(MAX_PHRASE_BYTES);
        phrase.trim_end().to_owned()
    }

    fn sentence(&mut self) -> String {
        let count = self.rng.usize(8..28);
        self.words(count) + "."
    }

    fn block(&mut self) -> String {
        let mut block = String::new();
        for character in BLOCKS[self.rng.usize(..BLOCKS.len())].chars() {
            match character {
                '@' => block += &self.phrase(),
                '#' => block += &self.sentence(),
                _ => block.push(character),
            }
        }
        block
    }
}
