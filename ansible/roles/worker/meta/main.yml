---
dependencies: [trawlnet]
