import { isObject, type Json, member, parseJson } from "../../base/json.js";
import { replacePrivateKeys } from "../../base/keys.js";
import { SecretMatcher } from "../../base/secret-matcher.js";
import { fieldsOfSecret, mayHoldSecret, secretFieldsIn, secretValuesOf, textsIn } from "../../kube/secrets.js";

const MASK = "[redacted]";
// More than any message that is logged or sent. A plugin's text can be megabytes.
const LONGEST_TEXT = 16_384;
// A name may well hold a shorter value by chance, as "postgres_up" holds a user's name.
const SHORTEST_WITHIN_NAME = 10;

/**
 * Removes the secret values that one call met from any text that leaves it. Most calls say nothing, so it is lazy.
 * A value stays where it is part of an object's name: a mask there would tell the reader what it hides.
 */
export class Redactor {
  private readonly values = new Set<string>();
  private readonly names = new Set([MASK]);
  /** Those that no endpoint said. */
  private readonly stored = new Set<string>();
  private longStored: SecretMatcher | undefined;
  private pending: (() => void)[] = [];
  private matcher: SecretMatcher | undefined;

  /** `secrets` gives Secret objects, or patches to them. */
  addSecrets(secrets: () => (Json | undefined)[]): void {
    this.pending.push(() => {
      for (const secret of secrets().filter(isObject)) {
        this.learn(fieldsOfSecret(secret).flatMap(secretValuesOf));
        this.exempt(member(secret, "metadata"));
      }
    });
  }

  /** For Secrets inside another object, such as a workload's manifests. `json` must be valid. */
  addSecretsIn(json: string): void {
    this.pending.push(() => mayHoldSecret(json) && this.learn(secretFieldsIn(parseJson(json)).flatMap(secretValuesOf)));
  }

  addValues(values: Json | undefined): void {
    this.pending.push(() => this.learn(textsIn(values)));
  }

  /** The whole of a sensitive text, and each value where it is JSON. */
  addBody(body: string | undefined): void {
    if (!body) return;
    this.pending.push(() => {
      this.learn([body.trim()], false);
      try {
        this.learn(textsIn(parseJson(body)), false);
      } catch {
        // It is not JSON.
      }
    });
  }

  /** `named` gives references or objects' metadata. */
  addNames(named: () => unknown[]): void {
    this.pending.push(() => named().forEach((it) => this.exempt(it)));
  }

  redact(text: string): string {
    this.catchUp();
    const keyless = replacePrivateKeys(text, () => MASK);
    return this.matcher?.replace(keyless, () => MASK, LONGEST_TEXT) ?? keyless;
  }

  /** Redacts a message that is logged or kept. The default suits a log line, and a plugin's text can be megabytes. */
  shorten(text: string, longest = 8_192): string {
    const safe = this.redact(text);
    // A copy, since a slice would keep the whole text alive.
    return safe.length <= longest ? safe : `${Buffer.from(safe.slice(0, longest)).toString()}...`;
  }

  /** For a name or a number, which cannot hold a mask. What an endpoint said does not count: exporters report that. */
  reveals(text: string): boolean {
    this.catchUp();
    if (this.stored.has(text)) return this.redact(text) !== text;
    this.longStored ??= new SecretMatcher(
      [...this.stored].filter(({ length }) => length >= SHORTEST_WITHIN_NAME),
      [],
    );
    return this.longStored.replace(text, () => "") !== text;
  }

  private catchUp(): void {
    if (this.pending.length === 0) return;
    for (const step of this.pending) step();
    this.pending = [];
    this.matcher = this.values.size > 0 ? new SecretMatcher(this.values, this.names) : undefined;
    this.longStored = undefined;
  }

  private learn(values: string[], isStored = true): void {
    for (const value of values) this.values.add(value);
    if (isStored) for (const value of values) this.stored.add(value.trim());
  }

  private exempt(named: unknown): void {
    for (const name of ["kind", "namespace", "name"].flatMap((key) => textsIn(member(named, key))))
      this.names.add(name);
  }
}
