import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { InputError } from "../../base/errors.js";
import { writeOutput } from "../../base/files.js";
import { member } from "../../base/json.js";
import { digestOf } from "../digest.js";
import type { Home } from "../module-fetcher.js";
import { decodeSpec, encodeSpec, type LastGoodStore, type PluginVersion } from "./store.js";

const SUFFIX = ".json";

/**
 * Keeps the last good versions of `run -f` on this host's disk, in files that only its user may read. Not in the
 * cluster: the config may be secret, and whoever could write it there would run code with the host's own permissions.
 */
export class FileStore implements LastGoodStore {
  readonly isLocal = true;
  constructor(
    /** One for each set of -f files. */
    private readonly root: string,
    private readonly home: () => Promise<Home>,
  ) {}

  isWriter(): boolean {
    return true;
  }

  async names(): Promise<string[]> {
    const folder = await this.existingFolder();
    const files = folder ? await fs.readdir(folder) : [];
    return files.filter((file) => file.endsWith(SUFFIX)).map((file) => file.slice(0, -SUFFIX.length));
  }

  async read(name: string): Promise<PluginVersion | undefined> {
    const folder = await this.existingFolder();
    const file = folder && path.join(folder, name + SUFFIX);
    if (!file || !existsSync(file)) return undefined;
    const stored = parseRecord(await readOwnFile(file));
    const [id, spec, digest, module, signed] = ["id", "spec", "digest", "module", "signed"].map((key) => {
      const value = member(stored, key);
      return typeof value === "string" ? value : undefined;
    });
    if (id !== idOf(file) || !spec || !digest || !module) throw new InputError(`${file} is damaged`);
    const [bytes, hasHoldRecord] = [
      Buffer.from(module, "base64"),
      member(stored, "hasHoldRecord") === true || undefined,
    ];
    return { spec: decodeSpec(name, spec), digest, module: { bytes, signed }, hasHoldRecord };
  }

  async write(name: string, version: PluginVersion | undefined): Promise<void> {
    const file = path.join(await this.folder(), name + SUFFIX);
    if (!version) return existsSync(file) ? fs.rm(file, { force: true }) : undefined;
    const { bytes, signed } = version.module!;
    const module = Buffer.from(bytes).toString("base64");
    const text = JSON.stringify({
      id: idOf(file),
      spec: encodeSpec(version.spec),
      digest: version.digest,
      hasHoldRecord: version.hasHoldRecord,
      signed,
      module,
    });
    if (text === (await readOwnFile(file).catch(() => undefined))) return;
    try {
      await writeOutput(file, text, { mode: 0o600 });
    } catch (error) {
      // As on a full disk. An older version must not come back in this one's place.
      await fs.rm(file, { force: true }).catch(() => {});
      throw error;
    }
  }

  async prune(isWanted: (name: string) => boolean): Promise<void> {
    for (const name of await this.names()) if (!isWanted(name)) await this.write(name, undefined);
  }

  /** The same files may be run against several clusters, and a version was good only where it ran. */
  private async folder(): Promise<string> {
    const { cluster, namespace } = await this.home();
    return path.join(this.root, digestOf(`${cluster.server} ${namespace}`).slice(-12));
  }

  /** It asks for the cluster last, so that a bad file is reported at once where nothing was ever stored. */
  private async existingFolder(): Promise<string | undefined> {
    const folder = existsSync(this.root) ? await this.folder() : undefined;
    return folder && existsSync(folder) ? folder : undefined;
  }
}

/** Ties a record to its files, cluster and name, so that it counts for no other if it is moved. */
function idOf(file: string): string {
  return file.split(path.sep).slice(-3).join("/");
}

function parseRecord(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A cache folder may be shared, and what another user puts there must not run. */
async function readOwnFile(file: string): Promise<string> {
  const handle = await fs.open(file);
  try {
    const { uid } = await handle.stat();
    if (uid !== (process.getuid?.() ?? uid)) throw new InputError(`${file} belongs to another user`);
    return await handle.readFile("utf8");
  } finally {
    await handle.close();
  }
}
