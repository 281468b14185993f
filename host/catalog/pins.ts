// A tag is resolved once for each change of a spec, so that every replica, and every restart, runs one digest.
import { jsonEqual, parseJson, stringifyJson } from "../base/json.js";
import type { CatalogContext } from "./catalog-context.js";
import { encodeSpec, type PluginVersion } from "./last-good/store.js";
import { type Candidate, checksumOf } from "./loader.js";
import { formatReference, parseReference } from "./oci/reference.js";
import type { PluginSpec } from "./spec.js";

const tagIn = ({ source }: PluginSpec): string | undefined =>
  "oci" in source && !parseReference(source.oci).digest ? source.oci : undefined;

export function withDigest(spec: PluginSpec, digest: string): PluginSpec {
  return { ...spec, source: { oci: formatReference({ ...parseReference(tagIn(spec)!), digest }) } };
}

/** The digest that this version's tag was resolved to. */
export function pinOf(spec: PluginSpec, { spec: { source } }: PluginVersion): string | undefined {
  return tagIn(spec) && "oci" in source ? parseReference(source.oci).digest : undefined;
}

/** All of a spec that a Plugin's author writes, as a version of its own. */
const keyOf = (spec: PluginSpec): string =>
  checksumOf({ spec, digest: stringifyJson([tagIn(spec), spec.maxDeletions, spec.approval, spec.admission]) });

/** The version that this very spec stands for, where its tag has been resolved before. */
export async function fetchPinned(
  spec: PluginSpec,
  { loader, lastGood, engine }: CatalogContext,
  signal: AbortSignal,
): Promise<Candidate | undefined> {
  if (!tagIn(spec) || !lastGood) return undefined;
  if (lastGood.isLocal) {
    const holds = engine.holds(spec.name);
    await holds.load().catch(() => {});
    const { pin } = holds.record;
    if (pin?.spec === keyOf(spec)) return loader.fetch(withDigest(spec, pin.digest), signal);
  }
  const stored = await lastGood.read(spec.name, signal).catch(() => undefined);
  const digest = stored && pinOf(spec, stored);
  const isSameSpec =
    digest && jsonEqual(parseJson(encodeSpec(withDigest(spec, digest))), parseJson(encodeSpec(stored.spec)));
  return isSameSpec ? loader.refetch(stored, signal) : undefined;
}

/** Replicas under `-f` share no last good version, so they learn the digest from the plugin's holds. */
export function sharePin(spec: PluginSpec, version: PluginVersion, { lastGood, engine }: CatalogContext): void {
  const digest = lastGood?.isLocal && pinOf(spec, version);
  if (!digest) return;
  const [holds, pin] = [engine.holds(spec.name), { spec: keyOf(spec), digest }];
  if (!jsonEqual(holds.record.pin, pin)) holds.edit((record) => ({ ...record, pin }));
}
