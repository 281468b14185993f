const DIGITS = "0123456789";
const LOWER = "abcdefghijklmnopqrstuvwxyz";
const LETTERS = LOWER + "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** `[registry/]repository[:tag][@digest]` */
export class Image {
  registry: string = "";
  repository: string = "";
  tag: string = "";
  digest: string = "";

  /** Null if the text is not an image reference. */
  static parse(text: string): Image | null {
    const image = new Image();
    let name = text;
    const at = name.indexOf("@");
    if (at >= 0) {
      image.digest = name.slice(at + 1);
      name = name.slice(0, at);
      if (!isDigest(image.digest)) return null;
    }
    const colon = name.lastIndexOf(":");
    if (colon > name.lastIndexOf("/")) {
      image.tag = name.slice(colon + 1);
      name = name.slice(0, colon);
      if (!isTag(image.tag)) return null;
    }
    const segments = name.split("/");
    const first = segments[0];
    if (segments.length > 1 && (first.includes(".") || first.includes(":") || first == "localhost")) {
      image.registry = segments.shift();
      if (!isRegistry(first) && !isPathSegment(first)) return null;
    }
    if (name.length > 255 || !segments.every((segment) => isPathSegment(segment))) return null;
    image.repository = segments.join("/");
    return image;
  }

  change(component: string, operator: string, value: string): void {
    if (component == "Registry") this.registry = changed(this.registry, operator, value);
    if (component == "Repository") this.repository = changed(this.repository, operator, value);
    if (component != "Tag") return;
    const version = changed(this.tag != "" ? this.tag : this.digest, operator, value);
    if (operator != "remove" && !isTag(version) && !isDigest(version)) return;
    this.tag = isTag(version) ? version : "";
    this.digest = isDigest(version) ? version : "";
  }

  /** Like Karmada, this drops the digest of an image that also has a tag. */
  toString(): string {
    const name = this.registry == "" ? this.repository : this.registry + "/" + this.repository;
    if (this.tag != "") return name + ":" + this.tag;
    return this.digest == "" ? name : name + "@" + this.digest;
  }
}

function changed(current: string, operator: string, value: string): string {
  if (operator == "remove") return "";
  return operator == "add" ? current + value : value;
}

function isTag(text: string): bool {
  const word = LETTERS + DIGITS + "_";
  return text.length <= 128 && consistsOf(text.charAt(0), word) && consistsOf(text, word + ".-");
}

function isDigest(text: string): bool {
  const parts = text.split(":");
  if (parts.length != 2 || parts[1].length < 32 || !consistsOf(parts[1], DIGITS + "abcdefABCDEF")) return false;
  const words = parts[0].replaceAll("-", ".").replaceAll("_", ".").replaceAll("+", ".").split(".");
  return words.every((word) => consistsOf(word.charAt(0), LETTERS) && consistsOf(word, LETTERS + DIGITS));
}

function isRegistry(text: string): bool {
  const colon = text.lastIndexOf(":");
  const hasPort = colon > text.lastIndexOf("]");
  if (hasPort && !consistsOf(text.slice(colon + 1), DIGITS)) return false;
  const host = hasPort ? text.slice(0, colon) : text;
  if (host.startsWith("[") && host.endsWith("]")) return consistsOf(host.slice(1, -1), DIGITS + "abcdefABCDEF:");
  return host
    .split(".")
    .every((label) => consistsOf(label, LETTERS + DIGITS + "-") && !label.startsWith("-") && !label.endsWith("-"));
}

/** Runs of lower-case letters and digits, joined by `.`, `_`, `__` or dashes. */
function isPathSegment(text: string): bool {
  const alphanumeric = LOWER + DIGITS;
  let separator = "";
  for (let i = 0; i < text.length; i++) {
    if (!alphanumeric.includes(text.charAt(i))) {
      if (i == 0) return false;
      separator += text.charAt(i);
    } else if (separator != "") {
      if (separator != "." && separator != "_" && separator != "__" && !consistsOf(separator, "-")) return false;
      separator = "";
    }
  }
  return text != "" && separator == "";
}

function consistsOf(text: string, alphabet: string): bool {
  for (let i = 0; i < text.length; i++) if (!alphabet.includes(text.charAt(i))) return false;
  return text != "";
}
