// Fills a Secret's generated keys: with what it holds already, or else at random.
import { type JsonObject, member } from "../../base/json.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { PlannedChild } from "../model/abi.js";
import type { Random } from "../model/plugin.js";
import { isSecret } from "../model/scopes.js";
import { isPredecessor } from "../ownership/claim.js";
import { childManager } from "../ownership/marks.js";
import { migrateMark } from "../ownership/migrations.js";
import { isAbandoned } from "../ownership/owner.js";
import { ownershipOf } from "../ownership/verdict.js";
import type { Child, Tie } from "./change-set.js";
import { appliedFields } from "./fields/managed-fields.js";

const DEFAULT_LENGTH = 24;
const LETTERS_AND_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

function randomText(length: number, alphabet: string[], random: Random): string {
  // The bytes past the last whole round of the alphabet would favour its first characters.
  const fair = 256 - (256 % alphabet.length);
  const picked: string[] = [];
  while (picked.length < length) {
    for (const byte of random(length - picked.length)) if (byte < fair) picked.push(alphabet[byte % alphabet.length]!);
  }
  return picked.join("");
}

/** Why this child's `generate` cannot be honoured, if so. Its `stringData` must have been folded. */
export function generateFault({ object, generate, recreate }: PlannedChild): string | undefined {
  if (!generate) return undefined;
  if (!isSecret(object)) return "`generate` is for Secrets";
  if (recreate) return "`recreate` would lose what `generate` made";
  const twice = Object.keys(generate).find((key) => member(object.data, key) !== undefined);
  return twice === undefined ? undefined : `its key "${twice}" is both given and generated`;
}

/** For a later version of the Secret than the one that `child` was filled from. What that holds is never replaced. */
export function withLiveKeys(planned: PlannedChild, live: CachedObject | undefined, tie: Tie): PlannedChild {
  const child = keeping(planned, omittedKeys(planned, live, tie));
  if (!child.generate) return child;
  const held = Object.keys(child.generate).map((key) => [key, member(live?.object.data, key)]);
  const data = { ...(child.object.data as JsonObject), ...Object.fromEntries(held.filter(([, value]) => value)) };
  return { ...child, object: { ...child.object, data } };
}

function generatedKeys(child: PlannedChild, live: CachedObject | undefined, { owner, observed }: Tie): string[] {
  if (!live || !isSecret(live) || child.keep || child.onRemoval === "delete") return [];
  const own = ownershipOf(live, owner, observed).mark;
  const marks = own
    ? [own]
    : live.marks.filter(
        (mark) => !mark.value.shared || isPredecessor(mark, live, owner) || isAbandoned(mark, owner.host),
      );
  return marks.flatMap((mark) => {
    const { retain, hash } = migrateMark(mark, live, owner.notes).value;
    if (!Array.isArray(retain)) return [];
    if (hash !== undefined || child.createOnly) return retain;
    // It was created under `createOnly`, so any value that this owner gave may have been made just once.
    const given = member(appliedFields(live, childManager(mark)), "f:data");
    return Object.keys(live.object.data ?? {}).filter((key) => retain.includes(key) || member(given, `f:${key}`));
  });
}

/** The keys that were generated in a Secret, and that its plan now leaves out or repeats. No later plan could bring them back. */
export function omittedKeys(child: PlannedChild, live: CachedObject | undefined, tie: Tie): string[] {
  const generated = generatedKeys(child, live, tie);
  if (!live || generated.length === 0) return [];
  // A plan that only repeats what it read could not bring that back either.
  const isGiven = (key: string): boolean =>
    !child.createOnly &&
    (member(child.object.data, key) || member(live.object.data, key)) !== member(live.object.data, key);
  const isOmitted = (key: string): boolean => !member(child.generate, key) && !isGiven(key);
  return generated.filter((key) => isOmitted(key) && member(live.object.data, key));
}

function keeping(child: PlannedChild, keys: string[]): PlannedChild {
  if (keys.length === 0) return child;
  return {
    ...child,
    generate: { ...child.generate, ...Object.fromEntries(keys.map((key) => [key, {}])) },
    recreate: false,
  };
}

export function withGenerated(
  planned: PlannedChild,
  live: CachedObject | undefined,
  random: Random,
  kept: string[],
): PlannedChild {
  const child = keeping(planned, kept);
  if (!child.generate) return child;
  const generated = Object.entries(child.generate).map(([key, options]) => {
    const { length = DEFAULT_LENGTH, characters = LETTERS_AND_DIGITS } = options;
    const fresh = (): string => Buffer.from(randomText(length, [...new Set(characters)], random)).toString("base64");
    return [key, member(live?.object.data, key) || fresh()];
  });
  const data = { ...(child.object.data as JsonObject), ...Object.fromEntries(generated) };
  return { ...child, object: { ...child.object, data } };
}

const textAt = ({ data }: JsonObject, key: string): string =>
  Buffer.from(String(member(data, key) ?? ""), "base64").toString();

/**
 * Notes where a Secret stores a key that the host has generated, which later plans can only repeat. That is one of the
 * call's `privateKeys`, or an earlier one in a file whose other parts have changed.
 */
export function withPrivateKeys(
  child: PlannedChild,
  privateKeys: string[],
  live: CachedObject | undefined,
  tie: Tie,
): Child {
  if (!isSecret(child.object)) return child;
  const earlier = generatedKeys(child, live, tie).filter((key) => !member(child.generate, key));
  // One line of a key shows in JSON or YAML too. A kubeconfig has it in base64, where only the end depends on what follows.
  const traces = [
    ...privateKeys.flatMap((pem) => [pem.split("\n")[1]!, btoa(pem).slice(0, -8)]),
    ...earlier.flatMap((key) => textAt(live!.object, key).match(/[A-Za-z0-9+/]{64,}/g) ?? []),
  ];
  const holdsOne = (text: string): boolean => traces.some((it) => text.includes(it));
  const keys = traces.length > 0 ? Object.keys(child.object.data ?? {}) : [];
  const storesKeysIn = keys.filter((key) => !member(child.generate, key) && holdsOne(textAt(child.object, key)));
  return storesKeysIn.length > 0 ? { ...child, storesKeysIn } : child;
}
