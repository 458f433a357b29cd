---
release_programs: [trawlnet-bench, trawlnet]
release_builder: trawlnet-builder
release_home: /var/lib/trawlnet-builder
