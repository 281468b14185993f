// How people name objects, in the page's search boxes and to `why`.
import type { ObjectRef } from "../engine/model/abi.js";

const SHORT_NAMES = new Map(
  Object.entries({
    cm: "configmap",
    cj: "cronjob",
    crd: "customresourcedefinition",
    csr: "certificatesigningrequest",
    deploy: "deployment",
    ds: "daemonset",
    hpa: "horizontalpodautoscaler",
    ing: "ingress",
    ns: "namespace",
    pdb: "poddisruptionbudget",
    pv: "persistentvolume",
    pvc: "persistentvolumeclaim",
    rs: "replicaset",
    sa: "serviceaccount",
    sts: "statefulset",
    svc: "service",
  }),
);

/** Whether kubectl would take `word` for this kind: in any case, plural or short, and perhaps with its group. */
export function namesKind(word: string, { apiVersion = "", kind }: Partial<ObjectRef> & { kind: string }): boolean {
  const [name = "", ...group] = word.toLowerCase().split(".");
  const singular = kind.toLowerCase();
  const spellings = [singular, `${singular}s`, `${singular}es`, singular.replace(/y$/, "ies")];
  return spellings.includes(SHORT_NAMES.get(name) ?? name) && apiVersion.startsWith(group.join("."));
}

/** Words that must all be found. `plugin:`, `is:` and `kind:` match a whole value. */
export class Search {
  readonly words: string[];
  /** By type, the words with any other name for it replaced by its kind. */
  private readonly respelt = new Map<string, string[]>();

  constructor(text: string) {
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    this.words = words.map((word) => (/^(plugin|is|kind):./.test(word) ? `${word} ` : word));
  }

  /** `more` is what else may be found of it, in lower case. */
  matches(ref: ObjectRef | undefined, plugin: string, states: string[], more = ""): boolean {
    if (this.words.length === 0) return true;
    const { cluster = "", kind = "", namespace = "", name = "" } = ref ?? {};
    const own = `${cluster} ${kind}/${name} ${namespace}/${name} kind:${kind} `.toLowerCase();
    const text = `${own}plugin:${plugin} is:${states.join(" is:")} ${more}`;
    return this.words.every((word, at) => text.includes(word) || (ref && text.includes(this.wordsFor(ref)[at]!)));
  }

  /** A search for only a plugin or a state asks for reconciled objects, and not for all that they touch. */
  get namesObjects(): boolean {
    return this.words.some((word) => !/^(plugin|is):./.test(word));
  }

  /** 0 for an object's exact name, and 1 for any other match. */
  rank({ name }: ObjectRef): number {
    return this.words.some((word) => word.split("/").at(-1) === name.toLowerCase()) ? 0 : 1;
  }

  private wordsFor(ref: ObjectRef): string[] {
    const type = `${ref.apiVersion} ${ref.kind}`;
    const respell = (all: string, prefix = "", name: string): string =>
      namesKind(name, ref) ? prefix + ref.kind.toLowerCase() : all;
    if (!this.respelt.has(type))
      this.respelt.set(
        type,
        this.words.map((word) => word.replace(/^(kind:)?([\w.-]+)/, respell)),
      );
    return this.respelt.get(type)!;
  }
}
