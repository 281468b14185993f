import { ask } from "./host";
import { Json } from "./json/value";
import { request } from "./request";
import { Resource, setUnlessEmpty } from "./resource";

/** Starts a query. Whatever it answers, the object is reconciled again when the answer changes. */
export function list(apiVersion: string, kind: string): Query {
  return new Query(apiVersion, kind);
}

/** One object at home, or null. Without a namespace, it is sought in the reconciled object's. */
export function get(apiVersion: string, kind: string, name: string, namespace: string = ""): Resource | null {
  if (namespace.length == 0) namespace = request().get("object").get("metadata").get("namespace").asString();
  const reply = list(apiVersion, kind).named(name).inNamespace(namespace).reply();
  if (reply.namespaced && namespace.length == 0) throw new Error(`get() needs the namespace of ${kind} "${name}"`);
  return reply.first;
}

/** A read of the cluster, which `list` starts. Narrow it, and end it with `all` or `first`. */
export class Query {
  private query: Json = Json.object();
  /** A name or selector taken from an unset field must not widen the query to everything. */
  private matchesNothing: bool = false;
  /** Nor must a namespace, but only the host knows whether the kind has any. */
  private namespaceUnset: bool = false;

  constructor(apiVersion: string, kind: string) {
    this.query.set("apiVersion", apiVersion).set("kind", kind);
  }

  /** "" is home. */
  inCluster(cluster: string): Query {
    setUnlessEmpty(this.query, "cluster", cluster);
    return this;
  }

  /** A kind without namespaces ignores it. For any other, "" matches nothing. */
  inNamespace(namespace: string): Query {
    this.namespaceUnset = namespace.length == 0;
    setUnlessEmpty(this.query, "namespace", namespace);
    return this;
  }

  /** "" names nothing. */
  named(name: string): Query {
    if (name.length == 0) this.matchesNothing = true;
    else this.query.set("name", name);
    return this;
  }

  /** Takes "team in (a,b),!legacy" or a LabelSelector. As in Kubernetes, `{}` matches all and an unset one nothing. */
  labelled<T>(selector: T): Query {
    if (this.query.has("labelSelector")) throw new Error("a query takes one label selector");
    const value = Json.of<T>(selector);
    if (!value.exists || value.isNull) this.matchesNothing = true;
    else this.query.set("labelSelector", value);
    return this;
  }

  /** Keeps the objects that have `value` at `path`. The host indexes it. A missing value matches nothing. */
  where<T>(path: string, value: T): Query {
    const wanted = Json.of<T>(value);
    if (wanted.exists) this.query.get("where").set(path, wanted);
    else this.matchesNothing = true;
    return this;
  }

  /** Reads only this path and the object's identity, and wakes only for them. Call it once for each path. */
  select(path: string): Query {
    this.query.get("select").push(path);
    return this;
  }

  /** Keeps only the children of the object being reconciled. */
  owned(): Query {
    this.query.set("owned", true);
    return this;
  }

  /** The objects, by namespace and name. If the host cannot tell, the call ends here and is made again when it can. */
  all(): Resource[] {
    return this.matchesNothing ? [] : this.resourcesIn(ask(this.query));
  }

  first(): Resource | null {
    const items = this.all();
    return items.length > 0 ? items[0] : null;
  }

  /** `all`, through a generated class. */
  allAs<T extends Resource>(): T[] {
    const items = this.all();
    const typed = new Array<T>(items.length);
    for (let i = 0; i < items.length; i++) typed[i] = items[i].as<T>();
    return typed;
  }

  /** `all`, with what the host knows of the kind. */
  reply(): Reply {
    return this.send(this.query);
  }

  /** Goes on even if the kind is not served or cannot be read. Check `known` before you trust an empty `items`. */
  optional(): Reply {
    return this.send(this.query.copy().set("optional", true));
  }

  private send(query: Json): Reply {
    if (this.matchesNothing) return new Reply([], Json.object().set("served", true));
    const reply = ask(query);
    return new Reply(this.resourcesIn(reply), reply);
  }

  private resourcesIn(reply: Json): Resource[] {
    if (this.namespaceUnset && reply.get("namespaced").asBool()) return [];
    const items = reply.get("items");
    const cluster = this.query.get("cluster").asString();
    const resources = new Array<Resource>(items.length);
    for (let i = 0; i < resources.length; i++) {
      const resource = new Resource(items.item(i));
      resource.cluster = cluster;
      resources[i] = resource;
    }
    return resources;
  }
}

/** The objects that a query found, and what the host knows of their kind. */
export class Reply {
  constructor(
    readonly items: Resource[],
    private reply: Json,
  ) {}

  get first(): Resource | null {
    return this.items.length > 0 ? this.items[0] : null;
  }

  /** Whether `items` is the truth: the kind is served and could be read. */
  get known(): bool {
    return this.served && !this.reply.has("error");
  }

  get served(): bool {
    return this.reply.get("served").asBool();
  }

  /** Why the kind could not be read, or "". */
  get error(): string {
    return this.reply.get("error").asString();
  }

  /** The kind's plural name, such as "deployments". */
  get resource(): string {
    return this.reply.get("resource").asString();
  }

  get namespaced(): bool {
    return this.reply.get("namespaced").asBool();
  }
}
