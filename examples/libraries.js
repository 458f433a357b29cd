// Names a library by its file, as in jquery-3.7.1.min.js, or by its package on a CDN, as in /npm/vue@3.4.0/.
const IN_PACKAGE = /\/([\w.-]+)@(\d[\w.-]*)\//;
const IN_FILE = /\/([^/]+?)(?:[-.]v?(\d+(?:\.\d+)+))?(?:[.-](?:min|slim|bundle))*\.m?js$/;

export function page(page) {
  for (const script of page.css("script[src]@src")) {
    const { pathname, searchParams } = new URL(script, page.url);
    const [, library, version] = pathname.match(IN_PACKAGE) ?? pathname.match(IN_FILE) ?? [];
    if (library) page.emit({ library, version: version ?? searchParams.get("ver"), script });
  }
  if (page.rows.length === 0) page.drop();
}
