use trawlnet_extract::header_forbids_following;

use crate::{links_of, scan};

#[test]
fn a_robots_meta_element_is_noted_and_the_links_still_listed() {
    for (name, content, nofollow) in [
        ("ROBOTS", "noindex, NoFollow", true),
        ("robots", "noindex nofollow", true),
        ("Trawlnet", "none", true),
        ("robots", "noindex", false),
        ("robots", "max-image-preview: none", false),
        ("otherbot", "nofollow", false),
    ] {
        let page = scan(format!("<a href=/link></a><meta content='{content}' name={name}>"));
        assert_eq!(page.nofollow, nofollow, "{name}: {content}");
        assert_eq!(links_of(&page), ["/link"]);
    }
}

#[test]
fn a_header_counts_when_it_addresses_everyone_or_us() {
    for (value, forbids) in [
        ("nofollow", true),
        ("noindex,NONE", true),
        ("Trawlnet: noindex, nofollow", true),
        ("otherbot: noindex, trawlnet: nofollow", true),
        ("max-snippet: 20, nofollow", true),
        ("unavailable_after: Friday, 25 Jun 2030 15:00:00 GMT, nofollow", true),
        ("noindex", false),
        ("otherbot: nofollow", false),
        ("otherbot: noindex, nofollow", false),
        ("trawlnet: max-image-preview: none", false),
    ] {
        assert_eq!(header_forbids_following(value), forbids, "{value}");
    }
}
