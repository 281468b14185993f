// The three requests that a reflector makes.
import { isObject, type Json, member, parseJson, stringifyJson } from "../base/json.js";
import type { Cluster } from "../kube/cluster.js";
import { ApiError, errorOfStatus } from "../kube/errors.js";
import { ListSplitter } from "../kube/list-splitter.js";
import type { KubeObject, Resource } from "../kube/objects.js";
import type { RequestTarget } from "../kube/request.js";

export interface Selection {
  apiVersion: string;
  kind: string;
  /** Ignored for a cluster-scoped kind. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface WatchHandlers {
  opened(): void;
  /** True where it has dealt with the line, which is then not parsed. */
  skips?(line: string): boolean;
  event(type: string, object: KubeObject, text: string): void;
}

export interface Probe {
  version: string;
  first: KubeObject | undefined;
  /** Whether `first` is known to be in the selection. */
  isSelected: boolean;
  isEmpty: boolean;
}

interface Page {
  metadata?: { resourceVersion?: string; continue?: string };
  items?: KubeObject[] | null;
}

const PAGE_SIZE = 500;
const PROBE_TIMEOUT_MS = 5_000;
const EVENT_TYPES = new Set<Json | undefined>(["ADDED", "MODIFIED", "DELETED", "BOOKMARK"]);

export class ListWatch {
  constructor(
    private readonly cluster: Cluster,
    private readonly selection: Selection,
    readonly resource: Resource,
  ) {}

  /**
   * Gives each object as it arrives, with its JSON, and resolves with the list's version. It asks for no
   * version: only the latest state is evidence that something is gone.
   */
  async each(signal: AbortSignal, onItem: (object: KubeObject, text: string) => void): Promise<string> {
    let token: string | undefined;
    let version: string | undefined;
    do {
      const splitter = new ListSplitter((text) => onItem(this.typed(parsePart(text)), text));
      const target = this.target({ limit: String(PAGE_SIZE), continue: token });
      await this.cluster.stream({ method: "GET", ...target, signal }, (chunk) => splitter.write(chunk));
      const { metadata, items } = parsePart<Page>(splitter.rest);
      if (items === undefined) throw notAList();
      version ??= metadata!.resourceVersion;
      token = metadata!.continue || undefined;
    } while (token);
    return version ?? "";
  }

  /** The server's latest version, and its first object of this kind, whatever that one's labels. */
  async probe(signal: AbortSignal): Promise<Probe> {
    // The labels would make the server search for a match. The fields stay: a role may be limited to one name.
    const target = this.target({ limit: "1", labelSelector: undefined });
    const page = await this.cluster.request<Page>({ method: "GET", ...target, signal, timeoutMs: PROBE_TIMEOUT_MS });
    const first = page.items?.[0];
    const isSelected = !this.selection.labelSelector;
    return {
      version: page.metadata?.resourceVersion ?? "",
      first,
      isSelected,
      isEmpty: !first && !page.metadata?.continue,
    };
  }

  /** Resolves when the server ends the watch. An ERROR event, a bad line or a handler's error ends it and is thrown. */
  async watch(resourceVersion: string, stop: AbortController, handlers: WatchHandlers): Promise<void> {
    const timeoutSeconds = String(300 + Math.floor(Math.random() * 300));
    const target = this.target({ watch: "true", resourceVersion, allowWatchBookmarks: "true", timeoutSeconds });
    let failure: unknown;
    const line = (text: string): void => {
      if (stop.signal.aborted || handlers.skips?.(text)) return;
      try {
        const { type, object } = parseEvent(text);
        handlers.event(type, this.typed(object), OBJECT_OF_EVENT.exec(text)?.[1] ?? stringifyJson(object));
      } catch (error) {
        failure = error;
        stop.abort();
      }
    };
    await this.cluster.watch(target, stop.signal, { opened: handlers.opened, line }).catch((error: unknown) => {
      failure ??= error;
    });
    if (failure) throw failure;
  }

  private target(query: RequestTarget["query"]): RequestTarget {
    const { namespace, labelSelector, fieldSelector } = this.selection;
    return {
      resource: this.resource,
      namespace: this.resource.namespaced ? namespace : undefined,
      query: { labelSelector: labelSelector || undefined, fieldSelector: fieldSelector || undefined, ...query },
    };
  }

  /** Items of a built-in kind come without these two keys. They go first, where a watch event has them. */
  private typed(item: Partial<KubeObject>): KubeObject {
    if (item.kind && item.apiVersion) return item as KubeObject;
    return { kind: this.resource.kind, apiVersion: this.resource.apiVersion, ...item } as KubeObject;
  }
}

const OBJECT_OF_EVENT = /^\{"type":"[A-Z]+","object":(.*)\}$/s;
const ADD_OR_CHANGE = /^\{"type":"(?:ADDED|MODIFIED)"/;
const VERSION_FIELD = /"resourceVersion":"(\d*)/g;

/** The version in an object's JSON, unless it holds others' versions too. */
export function onlyVersionIn(json: string): string | undefined {
  VERSION_FIELD.lastIndex = 0;
  const version = VERSION_FIELD.exec(json)?.[1];
  return VERSION_FIELD.test(json) ? undefined : version;
}

/** The version in the line of an add or a change. */
export function versionIn(line: string): string | undefined {
  return ADD_OR_CHANGE.test(line) ? onlyVersionIn(line) : undefined;
}

const notAList = (): Error => new Error("the answer is not a list");

/** A list, or one of its items. */
function parsePart<T = KubeObject>(text: string): T {
  try {
    const part = parseJson(text);
    if (isObject(member(part, "metadata"))) return part as T;
  } catch {
    // The parser's own message would quote the text, which may be a Secret's.
  }
  throw notAList();
}

function parseEvent(text: string): { type: string; object: KubeObject } {
  let event: Json = null;
  try {
    event = parseJson(text);
  } catch {
    // Reported below: the parser's own message would quote the line, which may be a Secret's.
  }
  const type = member(event, "type");
  const object = member(event, "object");
  if (type === "ERROR") throw errorOfStatus(object);
  if (EVENT_TYPES.has(type) && isObject(member(object, "metadata")))
    return event as { type: string; object: KubeObject };
  throw new ApiError(0, "Unavailable", "the stream holds something other than a watch event");
}
