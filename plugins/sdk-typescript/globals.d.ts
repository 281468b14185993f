// What a plugin has beside the language itself. There is no fetch, timer, process, Buffer or Intl.

/** Writes a line to the host's log. Objects are shown as JSON. */
declare const console: Record<"debug" | "log" | "info" | "warn" | "error", (...values: unknown[]) => void>;

/** Secure random values, which are new in every call. For a password that must last, use a child's `generate`. */
declare const crypto: {
  getRandomValues<T extends ArrayBufferView>(array: T): T;
  randomUUID(): string;
};

/** A deep copy. */
declare function structuredClone<T>(value: T): T;
declare function queueMicrotask(callback: () => void): void;
/** Gives one character for each byte. For text, such as a Secret's value, use `decodeBase64`. */
declare function atob(base64: string): string;
/** Takes one character for each byte. For text, use `encodeBase64`. */
declare function btoa(bytes: string): string;

/** Turns text into UTF-8. */
declare class TextEncoder {
  encode(text?: string): Uint8Array<ArrayBuffer>;
}

/** Turns UTF-8 into text. */
declare class TextDecoder {
  constructor(encoding?: "utf-8" | "utf8", options?: { fatal?: boolean; ignoreBOM?: boolean });
  decode(data?: ArrayBuffer | ArrayBufferView): string;
}

declare class URL {
  constructor(url: string | URL, base?: string | URL);
  static canParse(url: string | URL, base?: string | URL): boolean;
  static parse(url: string | URL, base?: string | URL): URL | null;
  href: string;
  protocol: string;
  username: string;
  password: string;
  host: string;
  hostname: string;
  port: string;
  pathname: string;
  search: string;
  hash: string;
  readonly origin: string;
  readonly searchParams: URLSearchParams;
  toJSON(): string;
}

declare class URLSearchParams {
  constructor(query?: string | Record<string, string> | Iterable<[string, string]>);
  readonly size: number;
  append(name: string, value: string): void;
  delete(name: string): void;
  get(name: string): string | null;
  getAll(name: string): string[];
  has(name: string): boolean;
  set(name: string, value: string): void;
  sort(): void;
  keys(): Iterable<string>;
  values(): Iterable<string>;
  entries(): Iterable<[string, string]>;
  [Symbol.iterator](): Iterator<[string, string]>;
}
