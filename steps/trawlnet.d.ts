// What a trawlnet step sees. A step is one ES module that exports `request`, `page` or both; either may be async.
//
//   /// <reference path="trawlnet.d.ts" />
//   /** @type {trawlnet.PageHook} */
//   export function page(page, args) {
//     for (const item of page.css(".item")) page.emit({ name: item.first("h2")?.text });
//   }
//
// There are no imports, files, network or timers. One call may use 2 s of CPU and 128 MiB, and give 32 MiB of output.
// Besides the language's own globals there are `console`, `URL` and `URLSearchParams`, as TypeScript's "dom" has them.
// A global may last from one call to the next, but each worker has several copies and replaces them at any time.

declare namespace trawlnet {
  /** Called before a URL is fetched. `args` are the step's arguments in the project. */
  type RequestHook<Args = any> = (request: Request, args: Args) => void | Promise<void>;
  /** Called for every response that has a body, whatever its type and status. */
  type PageHook<Args = any> = (page: Page, args: Args) => void | Promise<void>;

  /** Valid only during the call that it was given to. */
  interface Request {
    /** An absolute http(s) URL. A relative one that is assigned is resolved against it. */
    get url(): string;
    set url(url: string | URL);
    method: string;
    /** Those that steps have set, by lower-case name. The crawl's own headers and cookies are never shown. */
    headers: Record<string, string>;
    get body(): string | null;
    /** `URLSearchParams` are sent as a form and other objects as JSON, with that `content-type` unless one is set. */
    set body(body: string | object | null);
    /** What `follow` attached to this URL, or null. At most 64 KiB as JSON. */
    data: any;
    /** The request is not sent. */
    drop(): void;
  }

  /** CSS gives elements; `CSS@attr` gives strings; XPath gives elements, strings, or one number or boolean. */
  type Match<Selector extends string> = string extends Selector
    ? any
    : Selector extends `${"/" | "./" | "../" | "(" | "xpath:" | `${string}::`}${string}`
      ? any
      : Selector extends `${string}@${string}]${string}`
        ? any
        : Selector extends `${string}@${string}`
          ? string
          : Element;

  interface Scope {
    /** Every match of a selector in any form that a field takes. Strings are trimmed, and URLs absolute. */
    css<Selector extends string>(selector: Selector): Match<Selector>[];
    /** The first match of such a selector, or null. */
    first<Selector extends string>(selector: Selector): Match<Selector> | null;
    /** Every match of an XPath 1.0 expression. From an element, start it with `.` to stay inside. */
    xpath(expression: string): any[];
  }

  /** Valid until the call ends or the page's body is replaced. In a field or row it becomes its text. */
  interface Element extends Scope {
    /** The tag's name, in lower case. */
    readonly name: string;
    /** As a reader sees it, with white space collapsed. */
    readonly text: string;
    /** With the element's own tags. */
    readonly html: string;
    /** Null if it is missing. A URL, as in `href` or `src`, is absolute. */
    attr(name: string): string | null;
  }

  /** Valid only during the call that it was given to. */
  interface Page extends Scope {
    readonly url: string;
    readonly status: number;
    /** Assign "text/html" before extraction to have a replaced body extracted as HTML. */
    contentType: string | null;
    /** By name, in any case, without `set-cookie`. */
    readonly headers: Readonly<Record<string, string>>;
    /** What `follow` attached to this URL, or null. */
    readonly data: any;
    /** Null before extraction, and for a page that has none. */
    readonly title: string | null;
    /** The decoded body. What is assigned is what later queries and steps read. */
    body: string;
    /** The body parsed as JSON. Throws if it is none. */
    json(): any;
    /** The record's fields, to read and change. Values are any JSON, and `undefined` becomes null. */
    fields: Record<string, any>;
    /** The rows so far, to read and change. */
    rows: Record<string, any>[];
    /** Adds a copy of a row. What is not an object becomes the `value` of one. */
    emit(row: any): void;
    /** All the page's links, followed or not. Empty before extraction. */
    readonly links: readonly string[];
    /**
     * Adds a URL, or an element's `href` or `src`, to the crawl, resolved as a link on the page would be; at most
     * 100,000 for a page. False if it is null or leads to no http(s) page. `data` (at most 64 KiB as JSON) reaches
     * that URL's steps. With `next` it is a listing's next page, which uses up no depth.
     */
    follow(url: string | URL | Element | null | undefined, options?: { data?: any; next?: boolean }): boolean;
    /** Of the links that extraction found, does not follow those for which `predicate` is true. */
    dropLinks(predicate: (url: string) => unknown): void;
    /** Follows nothing from this page but what `follow` adds. */
    stopFollowing(): void;
    /** Leaves the page's record out of the results. */
    drop(): void;
  }
}
