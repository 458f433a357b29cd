//! The steps that the trawlnet crawler takes on each request and page, native or in JavaScript.
