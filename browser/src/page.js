// Runs in an isolated world before the page's scripts. It shares their DOM, but none of their globals.
globalThis.trawlnet = (() => {
  if (window !== top) return;
  const [MIN_SCROLL_STEPS, MAX_SCROLL_STEPS] = [4, 20];
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  // Scroll handlers and intersection observers run when a frame is drawn, the latter after its callbacks.
  const frame = () => Promise.race([new Promise(requestAnimationFrame), sleep(1000)]).then(() => sleep(0));

  let leavesFor;
  // Cancelled here, a navigation does not even stop the parser.
  globalThis.navigation?.addEventListener("navigate", (event) => {
    const { url, sameDocument } = event.destination;
    if (sameDocument || !event.cancelable) return;
    event.preventDefault();
    if (/^https?:/.test(url) && !event.formData) leavesFor ??= url;
  });

  function* roots(root = document) {
    yield root;
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) yield* roots(element.shadowRoot);
  }
  const all = (selector) => [...roots()].flatMap((root) => [...root.querySelectorAll(selector)]);

  // The document, and the largest box that scrolls within it.
  function scrollers() {
    const area = (box) => box.clientWidth * box.clientHeight;
    const scrolls = (box) => box.scrollHeight > box.clientHeight && /auto|scroll/.test(getComputedStyle(box).overflowY);
    const [largest] = all("body, body *, :host *").filter(scrolls).sort((a, b) => area(b) - area(a));
    return [document.scrollingElement, largest].filter(Boolean);
  }

  function serialize() {
    for (const fallback of all("noscript")) fallback.textContent = "";
    for (const meta of all("meta[charset], meta[http-equiv=content-type i]")) meta.remove();
    document.head?.insertBefore(document.createElement("meta"), document.head.firstChild).setAttribute("charset", "utf-8");
    const [, ...shadowRoots] = roots();
    const { doctype, documentElement: root } = document;
    const prologue = doctype ? new XMLSerializer().serializeToString(doctype) : "";
    if (!root || !shadowRoots.length) return prologue + (root?.outerHTML ?? "");
    // Parsers skip a template's content, so shadow trees are copied into their hosts, in a document without scripts.
    const inert = document.implementation.createHTMLDocument();
    const flatten = (node) => {
      const copy = inert.importNode(node, node.localName === "template");
      const slotted = node.assignedNodes?.();
      for (const child of slotted?.length ? slotted : (node.shadowRoot ?? node).childNodes) copy.appendChild(flatten(child));
      return copy;
    };
    return prologue + flatten(root).outerHTML;
  }

  return {
    async parsed() {
      while (document.readyState === "loading" && !(leavesFor && document.body)) await sleep(10);
    },

    hasOrLeaves: (selector) => all(selector).length > 0 || leavesFor !== undefined,

    // Whether the page has loaded, stays unchanged for `quiet` ms, and has no such timer as hooks.js is asked about.
    async isCalm(quiet, ...timers) {
      const isIdle = () =>
        performance.dispatchEvent(new CustomEvent("trawlnet-is-idle", { cancelable: true, detail: JSON.stringify(timers) }));
      await frame();
      let hasChanged = false;
      const observer = new MutationObserver(() => (hasChanged = true));
      // Animations change `style` and `class` without end.
      const changes = { subtree: true, childList: true, characterData: true, attributeFilter: ["href", "src"] };
      for (const root of roots()) observer.observe(root, changes);
      await sleep(quiet);
      observer.disconnect();
      return !hasChanged && document.readyState === "complete" && isIdle();
    },

    // Differs when more has loaded, even in a list that reuses its rows, but not when a clock ticks.
    outline() {
      let hash = 0;
      for (const link of all("a[href]")) {
        for (const character of link.getAttribute("href")) hash = (hash * 31 + character.charCodeAt(0)) | 0;
      }
      return [all("*").length, hash, ...scrollers().map((box) => box.scrollHeight)].join();
    },

    // Goes a screen at a time, because what triggers the loading may lie well above the end.
    async scroll() {
      for (const box of scrollers()) {
        const step = Math.max(box.clientHeight, 1);
        const end = box.scrollHeight - box.clientHeight;
        const steps = Math.min(Math.max((end - box.scrollTop) / step, MIN_SCROLL_STEPS), MAX_SCROLL_STEPS, end / step);
        for (let left = Math.ceil(steps); left >= 0; left--) {
          box.scrollTo({ top: end - left * step, behavior: "instant" });
          await frame();
        }
        // A page too short to scroll may still be waiting for the event.
        if (end < 1) box.dispatchEvent(new Event("scroll", { bubbles: true }));
      }
      return true;
    },

    click(selector) {
      const control = all(selector).find((element) => !element.disabled && element.checkVisibility());
      control?.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true, view: window }));
      return control !== undefined;
    },

    take(maxLength) {
      const html = serialize();
      return { html: html.length > maxLength ? null : html.toWellFormed(), url: location.href, leavesFor };
    },

    // Prepares a screenshot, and returns its height.
    showAll() {
      for (const image of all("img[loading=lazy]")) image.loading = "eager";
      scrollTo({ top: 0, behavior: "instant" });
      return Math.max(document.scrollingElement?.scrollHeight ?? 0, innerHeight);
    },
  };
})();
