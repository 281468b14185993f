// Keeps a catalog in step with the files given by -f.
import path from "node:path";
import type { Cancel } from "../base/clock.js";
import { readDocuments } from "../base/documents.js";
import { InputError, messageOf } from "../base/errors.js";
import { jsonEqual, member } from "../base/json.js";
import { allDone } from "../base/promises.js";
import { Task } from "../base/task.js";
import type { Catalog, SpecSource } from "./catalog.js";
import { digestOf } from "./digest.js";
import { watchFiles } from "./file-watch.js";
import type { FileStore } from "./last-good/file-store.js";
import { LoadError } from "./load-error.js";
import { type BadSpec, type Grants, grantsOf, isAnotherKind, type PluginSpec, readPluginFiles } from "./spec.js";

/** Hosts that run different files must not take each other's plugins for removed ones. */
export function catalogOfFiles(files: string[]): string {
  const paths = files.map((file) => path.resolve(file)).sort();
  return `files-${digestOf(paths.join("\n")).slice(-12)}`;
}

/** What invalid files still say of each plugin, as far as they are YAML. */
async function grantsIn(files: string[]): Promise<Map<unknown, Grants>> {
  const documents = await Promise.all(files.map((file) => readDocuments(file).catch(() => [])));
  const plugins = documents.flat().filter((document) => !isAnotherKind(document));
  return new Map(
    plugins.map(({ value }) => [member(member(value, "metadata"), "name"), grantsOf(member(value, "spec"))]),
  );
}

/** The files' plugins. Where a file is invalid: those that last ran from these files, or its error if none did. */
export async function readSpecs(files: string[], lastGood?: FileStore): Promise<Map<string, PluginSpec | BadSpec>> {
  try {
    return new Map((await readPluginFiles(files)).map((spec) => [spec.name, spec]));
  } catch (cause) {
    const names = cause instanceof InputError && lastGood ? await lastGood.names().catch(() => []) : [];
    if (names.length === 0) throw cause;
    const error = new LoadError("InvalidSpec", messageOf(cause));
    const stated = await grantsIn(files);
    const badSpecOf = async (name: string): Promise<[string, BadSpec]> => {
      const stored = await lastGood!.read(name).catch(() => undefined);
      const { clusters, serviceAccount, endpoints, admission } = stored?.spec ?? {};
      return [name, { ...(stated.get(name) ?? { clusters, serviceAccount, endpoints, admission }), error }];
    };
    return new Map(await allDone(names.map(badSpecOf)));
  }
}

export class FileSource implements SpecSource {
  private readonly reload: Task;
  private specs: PluginSpec[];
  private readonly unwatch: Cancel;
  private readable: boolean;

  /** `initial` is what the catalog was started with. */
  constructor(
    private readonly files: string[],
    initial: Map<string, PluginSpec | BadSpec>,
    private readonly catalog: Catalog,
  ) {
    this.specs = [...initial.values()].flatMap((desired) => ("error" in desired ? [] : desired));
    this.readable = this.specs.length === initial.size;
    const { clock } = catalog.context;
    this.reload = new Task(catalog.context, () => this.read());
    this.unwatch = watchFiles(files, clock, () => void this.reload.run());
  }

  async catchUp(): Promise<boolean> {
    return this.readable;
  }

  async close(): Promise<void> {
    this.unwatch();
    await this.reload.close();
  }

  private async read(): Promise<"done"> {
    const before = new Map(this.specs.map((spec) => [spec.name, spec]));
    try {
      this.specs = await readPluginFiles(this.files);
      this.readable = true;
    } catch (error) {
      this.readable = false;
      this.catalog.context.log.error("reload refused; the plugins stay as they are", { cause: messageOf(error) });
      return "done";
    }
    for (const spec of this.specs) {
      if (!jsonEqual({ ...spec, place: null }, { ...before.get(spec.name), place: null })) void this.catalog.set(spec);
    }
    const wanted = new Set(this.specs.map(({ name }) => name));
    for (const name of this.catalog.names()) if (!wanted.has(name)) void this.catalog.setDesired(name, undefined);
    return "done";
  }
}
