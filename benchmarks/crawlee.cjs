// Crawlee's PlaywrightCrawler on the job of browser.py: node crawlee.cjs URL CHROMIUM TABS
const { Configuration, PlaywrightCrawler, log, playwrightUtils } = require("@crawlee/playwright");

const [url, executablePath, tabs] = process.argv.slice(2);
log.setLevel(log.LEVELS.ERROR);
const options = {
  launchContext: { launchOptions: { executablePath } },
  // Left alone, it starts at one page and grows slowly, and holds back while the cores are busy.
  minConcurrency: Number(tabs),
  maxConcurrency: Number(tabs),
  browserPoolOptions: { useFingerprints: false },
  preNavigationHooks: [({ page }) => playwrightUtils.blockRequests(page, { urlPatterns: [".png"] })],
  async requestHandler({ request, page, enqueueLinks }) {
    const heading = await page.locator("h1").textContent();
    console.log(JSON.stringify({ url: request.url, fields: { heading } }));
    await enqueueLinks();
  },
};
new PlaywrightCrawler(options, new Configuration({ persistStorage: false })).run([url]);
