import { Failure, InputError } from "../../base/errors.js";
import { isObject, jsonEqual, type JsonObject, parseJson } from "../../base/json.js";
import * as shape from "../../base/shape.js";
import type { Cluster } from "../../kube/cluster.js";
import { ApiError, hasCode, ignoreNotFound } from "../../kube/errors.js";
import type { ObjectMeta } from "../../kube/objects.js";
import type { RequestTarget } from "../../kube/request.js";
import { Cancelled } from "../model/errors.js";

export const CONFIG_MAPS = { apiVersion: "v1", plural: "configmaps" };
const CONFLICT_RETRIES = 5;

export type RecordMetadata = { namespace: string; name: string; labels: Record<string, string> };
export type ConfigMapData = JsonObject;

export interface ConfigMapFormat<T> {
  /** What a missing ConfigMap holds. */
  empty: T;
  /** If someone else deletes the ConfigMap, its content is kept, and stored again by the next edit. */
  outlastsDeletion?: boolean;
  /** Throws a Failure for what it cannot read. */
  decode(stored: ConfigMapData): T;
  encode(content: T): ConfigMapData;
}

type Shapes = Record<string, shape.Shape<unknown>>;

export const VERSION_1: shape.Shape<unknown> = (value, place) => value === 1 || place.refuse("expected 1");

/** Only this very version goes. */
export async function deleteRecord(api: Cluster, stored: ObjectMeta, beforeSend?: () => void): Promise<void> {
  const { namespace, name, uid, resourceVersion } = stored;
  const body = { apiVersion: "v1", kind: "DeleteOptions", preconditions: { uid, resourceVersion } };
  await api
    .request({ method: "DELETE", resource: CONFIG_MAPS, namespace, name, body, beforeSend })
    .catch(ignoreNotFound);
}

/** Keys that it does not know are let be: a later release may have written them. */
export function openRecord(required: Shapes, optional: Shapes = {}): shape.Shape<unknown> {
  const known = shape.record(required, optional);
  const isKnown = ([key]: [string, unknown]): boolean => Object.hasOwn(required, key) || Object.hasOwn(optional, key);
  return (value, place) =>
    known(isObject(value) ? Object.fromEntries(Object.entries(value).filter(isKnown)) : value, place);
}

/** Anyone who may edit the ConfigMap can put anything in it, so all of it is checked. */
export function decodeRecord<T>(key: string, json: () => string, expected: shape.Shape<unknown>): T {
  try {
    const value = parseJson(json());
    expected(value, shape.NOWHERE);
    return value as T;
  } catch (error) {
    const detail = error instanceof InputError ? error.message : "it is not JSON";
    throw new Failure(`its key ${key} does not hold a record of version 1: ${detail}`);
  }
}

/**
 * One value that the host keeps in a ConfigMap of its own.
 *
 * It guarantees that an edit is stored before it resolves, and that replicas lose none of each other's edits.
 */
export class ConfigMapStore<T> {
  content: T;
  private stored: ObjectMeta | undefined;
  private last: Promise<unknown> = Promise.resolve();
  private mustRead = false;

  constructor(
    private readonly api: Cluster,
    private readonly metadata: RecordMetadata,
    private readonly format: ConfigMapFormat<T>,
  ) {
    this.content = format.empty;
  }

  get description(): string {
    return `ConfigMap ${this.metadata.namespace}/${this.metadata.name}`;
  }

  /** Undefined where there is no such ConfigMap. */
  get labels(): Record<string, string> | undefined {
    return this.stored && (this.stored.labels ?? {});
  }

  /** Resolves once the reads and edits so far have ended. */
  get idle(): Promise<unknown> {
    return this.last;
  }

  /** Waits for the edits in progress, whose content is newer than what a read beside them would give. */
  load(): Promise<void> {
    return this.inOrder(() => this.read());
  }

  /** The next edit finds out what is stored. */
  forget(): void {
    [this.content, this.stored] = [this.format.empty, undefined];
  }

  /** The next edit reads first, even if it would then change nothing. */
  distrust(): void {
    this.mustRead = true;
  }

  /** `edit` runs on the latest content, and again after a conflict. `done` runs before the next edit does. */
  update(edit: (content: T) => T, beforeSend?: () => void, done?: () => void): Promise<void> {
    const attempt = async (retries: number): Promise<void> => {
      if (this.mustRead) await this.read().catch((error: unknown) => hasCode(error, 403) || Promise.reject(error));
      const content = edit(this.content);
      const inCluster = this.stored ? this.content : this.format.empty;
      if (content === inCluster || jsonEqual(content, inCluster)) return done?.();
      try {
        await this.write(content, beforeSend);
        done?.();
      } catch (error) {
        if (await this.hasLanded(content, error)) return done?.();
        if (!hasCode(error, 404, 409) || retries === 0) throw error;
        await this.read();
        return attempt(retries - 1);
      }
    };
    return this.inOrder(() => attempt(CONFLICT_RETRIES));
  }

  /** Deletes the version that was last read or written. */
  async delete(beforeSend?: () => void): Promise<void> {
    if (this.stored) await deleteRecord(this.api, this.stored, beforeSend);
    this.forget();
  }

  private get target(): RequestTarget {
    return { resource: CONFIG_MAPS, namespace: this.metadata.namespace, name: this.metadata.name };
  }

  private inOrder(action: () => Promise<void>): Promise<void> {
    const done = this.last.then(action);
    this.last = done.catch(() => {});
    return done;
  }

  /** A write whose answer was lost must not be made twice. */
  private async hasLanded(content: T, error: unknown): Promise<boolean> {
    if (error instanceof Cancelled || (error instanceof ApiError && error.code >= 400 && error.code < 500))
      return false;
    return this.read().then(
      () => this.stored !== undefined && jsonEqual(content, this.content),
      () => false,
    );
  }

  private async read(): Promise<void> {
    const stored = await this.api.request({ method: "GET", ...this.target }).catch(ignoreNotFound);
    this.content = stored
      ? this.format.decode(stored)
      : this.format.outlastsDeletion
        ? this.content
        : this.format.empty;
    this.stored = stored?.metadata;
    this.mustRead = false;
  }

  private async write(content: T, beforeSend?: () => void): Promise<void> {
    const { stored, target } = this;
    const metadata = { ...stored, ...this.metadata, labels: { ...stored?.labels, ...this.metadata.labels } };
    const body = { apiVersion: "v1", kind: "ConfigMap", metadata, ...this.format.encode(content) };
    const route = stored ? { method: "PUT" as const } : { method: "POST" as const, name: undefined };
    this.stored = (await this.api.request({ ...target, ...route, body, beforeSend })).metadata;
    this.content = content;
  }
}
