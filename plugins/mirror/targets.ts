// Reads the annotation that says where the copies go: a list of names and patterns, as people type or paste it.
import { isDnsLabel, matchesGlob, Regex, Result } from "reconcilium/sdk";

export class Targets {
  readonly matched: Set<string> = new Set<string>();
  /** What is wrong with each entry that may be a slip. */
  readonly doubts: string[] = [];
}

/** An error if any entry is malformed. */
export function findTargets(text: string, namespaces: string[]): Result<Targets> {
  const targets = new Targets();
  const entries = entriesOf(text.trim());
  if (entries.length == 0) return new Result(targets, "it is not set; write .* for every namespace");
  for (let i = 0; i < entries.length; i++) {
    const entry = entries[i];
    // Unless its author has anchored it, `prod` must not hand a Secret to `not-prod`.
    const whole = !entry.startsWith("^") && !entry.endsWith("$");
    const matched = matching(entry, whole, namespaces);
    if (!matched.ok) return new Result(targets, `"${entry}": ${matched.error}${hintFor(entry)}`);
    for (let m = 0; m < matched.value.length; m++) targets.matched.add(matched.value[m]);

    // A flag such as (?i) reaches across a `|`, so those alternatives cannot be tried alone.
    const alternatives = entry.includes("(?") ? [entry] : splitAt(entry, "|");
    for (let a = 0; a < alternatives.length; a++) {
      const part = alternatives[a];
      const found = alternatives.length == 1 ? matched.value : matching(part, whole, matched.value).value;
      if (found.length == 0) targets.doubts.push(`"${part}" matches no namespace${hintFor(part)}`);
      else if (matchesMoreAsGlob(part, found, namespaces)) targets.doubts.push(`"${part}" is no glob${hintFor(part)}`);
    }
  }
  return new Result(targets);
}

function entriesOf(text: string): string[] {
  const bare = text.replaceAll('"', "").replaceAll("'", "");
  const inner = bare.slice(1, -1);
  // A list from JSON or YAML, and not a class of characters.
  const isList =
    bare.startsWith("[") && bare.endsWith("]") && (bare != text || (inner.includes(",") && !inner.includes("]")));
  const parts = splitAt(isList ? inner : bare, ",;\n");
  let entries: string[] = [];
  for (let i = 0; i < parts.length; i++) {
    const entry = parts[i].startsWith("- ") ? parts[i].slice(2).trim() : parts[i];
    // Only names are parted by spaces: `team- .*` must not come to mean every namespace.
    const words = splitAt(entry, " \t");
    entries = entries.concat(words.every((word: string) => isDnsLabel(word)) ? words : [entry]);
  }
  return entries;
}

/** The trimmed parts that are not empty. A separator inside a pattern's brackets, as in `a{1,2}`, is none. */
function splitAt(text: string, separators: string): string[] {
  const parts: string[] = [];
  let start = 0;
  let depth = 0;
  for (let i = 0; i < text.length; i++) {
    const character = text.charAt(i);
    if (character == "\\") i++;
    else if ("([{".includes(character)) depth++;
    else if (")]}".includes(character)) depth--;
    else if (depth == 0 && separators.includes(character)) {
      parts.push(text.slice(start, i).trim());
      start = i + 1;
    }
  }
  parts.push(text.slice(start).trim());
  return parts.filter((part: string) => part.length > 0);
}

function matching(pattern: string, whole: bool, names: string[]): Result<string[]> {
  const found: string[] = [];
  if (whole && isDnsLabel(pattern)) return new Result(names.includes(pattern) ? [pattern] : found);
  // First by itself, since the anchors could complete a malformed one.
  let regex = Regex.compile(pattern);
  if (regex.ok && whole) regex = Regex.compile(`^(?:${pattern})$`);
  for (let i = 0; regex.ok && i < names.length; i++) if (regex.value.test(names[i]).value) found.push(names[i]);
  return new Result(found, regex.error);
}

function looksLikeGlob(pattern: string): bool {
  return pattern.includes("*") && isDnsLabel(pattern.replaceAll("*", "x"));
}

/** As a pattern, `prod*` matches `prod` and not `prod-eu`. */
function matchesMoreAsGlob(pattern: string, found: string[], names: string[]): bool {
  if (!looksLikeGlob(pattern)) return false;
  for (let i = 0; i < names.length; i++) if (matchesGlob(pattern, names[i]) && !found.includes(names[i])) return true;
  return false;
}

function hintFor(pattern: string): string {
  return looksLikeGlob(pattern) ? ` (did you mean ${pattern.replaceAll("*", ".*")}?)` : "";
}
