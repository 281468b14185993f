// The ABI's own types, loosened where an author's interfaces would not fit the host's type for JSON.
import type { BuiltInKinds } from "reconcilium/plugin/kinds";
import type * as abi from "./abi.js";

/* eslint-disable @typescript-eslint/no-explicit-any, @typescript-eslint/no-empty-object-type */

/** The metadata of a Kubernetes object. Only `name` is needed in one that you make. */
export interface Metadata {
  name: string;
  /** A child that has none goes in its owner's namespace. */
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  /** In an admission hook, an object with this may have no `name` yet. */
  generateName?: string;
  creationTimestamp?: string;
  /** Set while the object is being deleted. */
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  finalizers?: string[];
  ownerReferences?: abi.OwnerReference[];
}

/** A Kubernetes object of any kind. For checked fields, use a type from "reconcilium/plugin/kinds" or `generate`. */
export interface Resource {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: any;
}

/** The Plugin's config. `.reconcilium/config.d.ts` fills this in from the schema in plugin.yaml. */
export interface Config {}

/** Your own kinds, by "apiVersion/Kind". A file from `reconcilium generate` adds its kinds here. */
export interface Kinds {}

/** The type that `get` and `list` give for a kind: yours, a built-in one, or else {@link Resource}. */
export type ObjectOf<ApiVersion extends string, Kind extends string> = `${ApiVersion}/${Kind}` extends keyof Kinds
  ? Kinds[`${ApiVersion}/${Kind}`]
  : `${ApiVersion}/${Kind}` extends keyof BuiltInKinds
    ? BuiltInKinds[`${ApiVersion}/${Kind}`]
    : Resource;

/**
 * Narrows a read. A `namespace`, `name`, `labelSelector` or `where` value that is there but undefined matches nothing,
 * and so does an empty name or namespace. So a field that a user left out cannot widen a read to everything.
 */
export interface Query extends Omit<abi.ObjectQuery, "apiVersion" | "kind" | "optional"> {}

/** A child with options, such as `{ object, adopt: true }`. */
export interface ChildWithOptions extends Omit<abi.PlannedChild, "object"> {
  object: Resource;
}

/** An object that the reconciled one owns: the host creates it, keeps it as stated, and removes it in the end. */
export type Child = Resource | ChildWithOptions;

/** A change to an object that is not a child. It never creates its target, and is never taken back. */
export interface Patch extends Omit<abi.PlannedPatch, "body"> {
  /** The fields to set or, for the type "json", a list of operations. */
  body: object;
}

/** A delete or eviction of an object that is not a child. It is sent only if the object is still as it was read. */
export type Delete = abi.PlannedDelete;

/** The object of a patch or a delete. {@link targetOf} makes one. */
export type Target = abi.Target;

/** A write to an outside service. {@link outcomes} has its response under its `name`. */
export type HttpRequest = abi.PlannedRequest;

/** A Kubernetes Event about the reconciled object. It is sent if the last plan did not have it. */
export type Event = abi.PlannedEvent;

/**
 * What a reconciler returns: what should be true. The host sends the least writes that get there. What a plan leaves
 * out stays as it is, so `{}`, a bare `return` and a `throw` all change nothing.
 */
export interface Plan extends Omit<abi.Plan, "children" | "status" | "patches"> {
  /** All the objects that this one owns. Any other child is removed, so `[]` removes them all. */
  children?: Child[];
  /** All the status fields that this plugin owns. `{}` gives them up. */
  status?: object;
  /** Changes to objects that this one does not own. */
  patches?: Patch[];
}

/** An admission hook's second parameter: the write that it is asked about. */
export interface Admission<T = Resource> extends Omit<abi.Admission, "object" | "oldObject"> {
  /** The object as it is stored. Null on CREATE. */
  oldObject: T | null;
}

/** What an admission hook returns. `{}` and a bare `return` allow the write as it is. */
export interface AdmissionOutput extends Omit<abi.AdmissionOutput, "object"> {
  /** The whole changed object, from a hook of type `mutate`. */
  object?: Resource;
}

/** A conversion's second parameter. */
export interface Conversion extends Pick<abi.ConversionRequest, "to"> {}

/** What a conversion returns. The host sets the object's `apiVersion`. An `error` fails the user's request. */
export type ConversionOutput = { object: Resource } | { error: string };
