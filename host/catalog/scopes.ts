// A manifest's scopes are checked twice: as written, and again once each `${key}` has its value.
import { InputError } from "../base/errors.js";
import { type Json, type JsonObject, member } from "../base/json.js";
import { anyMap, listOf, matching, type Place, record, refine, type Shape, text } from "../base/shape.js";
import type { AdmissionHook, PatchScope, Reconciler, Scope } from "../engine/model/plugin.js";
import { groupKindOf } from "../engine/ownership/marks.js";
import { parsePath } from "../kube/paths.js";
import { parseFieldSelector, parseLabelSelector } from "../kube/selectors.js";
import { distinct } from "./lists.js";
import { anyName, apiVersionName, kindName, namespaceName, shortName } from "./names.js";

const PLACEHOLDER = /\$\{([^{}]+)\}/g;
const ONE_PLACEHOLDER = /^\$\{([^{}]+)\}$/;
const MOST_KINDS = 100;
// These lead to a container or to the network, not to a part of the object.
const STREAMS = ["attach", "exec", "log", "portforward", "proxy"];

type Kind = Pick<Scope, "apiVersion" | "kind">;

/**
 * A scope that may have `kinds`: a list, or the `${key}` of one. Its `apiVersion` and `kind` are then `*`, so a reader
 * that does not expand it takes it for wider than it is, and never for narrower.
 */
export type Written<T extends Kind> = T & { kinds?: string | Kind[] };

export interface ScopeShapes {
  listed: Shape<Written<Scope>>;
  patched: Shape<Written<PatchScope>>;
  reconciled: Shape<Written<Reconciler["for"]>>;
  admitted: Shape<Written<AdmissionHook["for"]>>;
}

/** What becomes of `${key}`, in a value that is text and in `kinds`. */
interface Substitution {
  text(shape: Shape<string>): Shape<string>;
  list(key: string, shape: Shape<Kind[]>, place: Place): Kind[] | string;
}

const parsedBy = (parse: (source: string) => unknown): Shape<string> =>
  refine(text, (source) => (parse(source), source));

const exact =
  (shape: Shape<string>, hint: string): Shape<string> =>
  (value, place) =>
    value === "*" ? place.refuse(`cannot be "*": ${hint}`) : shape(value, place);

const orWildcard =
  (shape: Shape<string>): Shape<string> =>
  (value, place) =>
    value === "*" ? value : shape(value, place);

const subresource = refine(matching(/^[a-z][-a-z0-9]{0,62}$/, "a subresource, such as scale"), (name) => {
  if (name === "eviction") throw new InputError("an eviction is no patch; list Pods under `deletes`");
  if (STREAMS.includes(name)) throw new InputError(`"${name}" is not a part of an object that can be patched`);
  return name;
});

const listedKind = record({
  apiVersion: exact(apiVersionName, "name each kind"),
  kind: exact(kindName, "name each kind"),
});

const kindList: Shape<Kind[]> = (value, place) => {
  if (Array.isArray(value) && value.length > MOST_KINDS) place.refuse(`expected at most ${MOST_KINDS} kinds`);
  return distinct(listedKind, groupKindOf, (kind) => `${kind} is listed twice`)(value, place);
};

function scopeShapes({ text: field, list }: Substitution): ScopeShapes {
  const namespace = field(exact(namespaceName, "leave it out to mean every namespace"));
  const labelSelector = field(parsedBy(parseLabelSelector));
  const narrowing = {
    cluster: field(exact(shortName, "name each cluster in a scope of its own")),
    namespace,
    name: field(exact(anyName, "leave it out to mean every name")),
    labelSelector,
    fieldSelector: field(parsedBy(parseFieldSelector)),
  };
  const kinds: Shape<string | Kind[]> = (value, place) => {
    if (typeof value !== "string") return kindList(value, place);
    const key = ONE_PLACEHOLDER.exec(value)?.[1];
    return key ? list(key, kindList, place) : place.refuse('expected a list of {apiVersion, kind}, or "${key}"');
  };
  const anyKind = { apiVersion: field(orWildcard(apiVersionName)), kind: field(orWildcard(kindName)) };
  const hint = "name one kind, or several in `kinds`";
  const oneKind = { apiVersion: field(exact(apiVersionName, hint)), kind: field(exact(kindName, hint)) };

  const scope = <Fields extends Record<string, Shape<unknown>>>(kind: typeof anyKind, fields: Fields) => {
    const [single, several] = [record(kind, { ...fields, kinds }), record({ kinds }, fields)];
    return (value: Json, place: Place) => {
      const given = anyMap(value, place);
      if ((given.kinds ?? undefined) === undefined) return single(value, place);
      if ("apiVersion" in given || "kind" in given) place.refuse("expected apiVersion and kind, or kinds, not both");
      return { apiVersion: "*", kind: "*", ...several(value, place) };
    };
  };
  return {
    listed: scope(anyKind, narrowing),
    patched: scope(anyKind, { ...narrowing, subresources: listOf(subresource) }),
    reconciled: scope(oneKind, { ...narrowing, select: listOf(parsedBy(parsePath)) }),
    admitted: scope(oneKind, { namespace, labelSelector }),
  };
}

export const writtenScopes = scopeShapes({
  text: (shape) => (value, place) => {
    const written = text(value, place);
    const rest = written.replace(PLACEHOLDER, "");
    if (rest.includes("${")) place.refuse("expected a config key between ${ and }");
    return rest === written ? shape(value, place) : written;
  },
  list: (key) => `\${${key}}`,
});

/** The same shapes, giving scopes with their config filled in. `configPlace` is where the config was written. */
export function filledScopes(config: JsonObject, sensitive: string[][], configPlace?: Place): ScopeShapes {
  const pathOf = (key: string): string[] => (Object.hasOwn(config, key) ? [key] : key.split("."));
  const valueOf = (key: string, place: Place): Json => {
    const path = pathOf(key);
    const value = path.reduce<Json | undefined>(member, config) ?? "";
    if (sensitive.some((secret) => secret.every((step, i) => i >= path.length || step === path[i]))) {
      place.refuse(`config "${key}" is writeOnly, and a scope shows up in logs and URLs`);
    }
    if (value === "") place.refuse(`config "${key}" is unset or empty`);
    return value;
  };
  const textOf = (key: string, place: Place): string => {
    const value = valueOf(key, place);
    return typeof value === "object" ? place.refuse(`config "${key}" must be text or a number`) : String(value);
  };
  return scopeShapes({
    text: (shape) => (value, place) => {
      const written = text(value, place);
      const filled = written.replace(PLACEHOLDER, (_all, key: string) => textOf(key, place));
      try {
        return shape(filled, place);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        throw new InputError(`${error.message} (the config makes "${written}" into "${filled}")`);
      }
    },
    list: (key, shape, place) => shape(valueOf(key, place), configPlace?.at(...pathOf(key)) ?? place),
  });
}

/** One scope for each kind of a scope that `filledScopes` gave. */
export function expandKinds<T extends Kind>({ kinds, ...scope }: Written<T>): T[] {
  return (Array.isArray(kinds) ? kinds.map((kind) => ({ ...scope, ...kind })) : [scope]) as unknown as T[];
}

/** The scope as its author wrote it. */
export function asWritten(scope: Written<Kind>): object {
  const { apiVersion, kind, ...rest } = scope;
  return scope.kinds === undefined ? scope : rest;
}
