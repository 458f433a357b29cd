use trawlnet_extract::{Wanted, simhash};

use crate::with;

fn distance(one: &str, other: &str) -> u32 {
    (simhash(one) ^ simhash(other)).count_ones()
}

#[test]
fn near_duplicates_differ_in_few_bits() {
    let mut random = fastrand::Rng::with_seed(3);
    for (letters, length, space) in [('a'..='z', 5, " "), ('一'..='龥', 1, "")] {
        let mut word = |_| (0..length).map(|_| random.char(letters.clone())).collect::<String>();
        let mut words: Vec<String> = (0..1_000).map(&mut word).collect();
        let (text, unrelated) = (words[..500].join(space), words[500..].join(space));
        words[250] = word(0);
        assert!(distance(&text, &words[..500].join(space)) <= 5);
        assert!(distance(&text, &unrelated) >= 20);
    }
}

#[test]
fn only_words_and_their_order_count() {
    assert_eq!(distance("The quick brown fox.", "the  QUICK,\nbrown fox"), 0);
    assert!(distance("the quick brown fox", "fox brown quick the") > 10);
    assert_eq!(simhash(" … "), 0);
}

#[test]
fn a_page_is_hashed_by_its_main_text() {
    let page = with(Wanted { simhash: true, ..Wanted::default() }, "<nav>Home</nav><p>Just <b>this</b> text").unwrap();
    assert_eq!((page.simhash, page.text, page.markdown), (Some(simhash("Just this text")), None, None));
}

#[test]
fn values_never_change() {
    assert_eq!(simhash("The quick brown fox jumps over 13 lazy 犬と猫"), 14_020_465_611_684_149_793);
}
