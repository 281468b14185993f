// The slips of the soak's user. Each database has settings and a generated password, made by the plugin in plugin/.
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { CONFIG_MAP, SECRET } from "../../test/engine/setup.js";
import { debugBuild } from "../../test/sdk/guest.js";

const DATABASES = 4;

/** What each puts in a database's data, and which of its children the plan then leaves out. */
const SLIPS = {
  "early return": { data: { timeout: "30 s" }, leaves: ["settings", "login"] },
  "refused rename": { data: { settings: "New_Name" }, leaves: ["settings"] },
  "dropped password": { data: { login: "false" }, leaves: ["login"] },
};

/** One change for each database, which comes at some step of a round. */
export const anyDatabaseChanges = (steps) =>
  fc.array(fc.record({ at: fc.nat(steps - 1), change: fc.constantFrom(...Object.keys(SLIPS), "rename") }), {
    minLength: DATABASES,
    maxLength: DATABASES,
  });

let built;

export class Databases {
  /** Each has a `name`, its children's names as `settings` and `login`, and perhaps a `slip`. */
  #databases = [];
  /** By name, each child as it was first seen. */
  #seen = new Map();
  #serial = 0;

  /** `drop` is told the name of each child that the host may delete. */
  constructor(cluster, home, drop) {
    Object.assign(this, { cluster, home, drop });
  }

  async start() {
    // The children are apart from their owners, so that it is the host that deletes them.
    this.namespace = await this.cluster.namespace(undefined, { team: this.home });
    this.module = (await (built ??= debugBuild(fileURLToPath(new URL("plugin", import.meta.url))))).bytes;
    // The last is never changed, so a mistyped config always has something to delete.
    for (let index = 0; index <= DATABASES; index++) await this.change(index, "replace");
  }

  config({ mistyped }) {
    return { home: this.home, namespaces: `${mistyped ? "taem" : "team"}=${this.home}` };
  }

  /** At most once for each database between two checks, so that it is known which children it has. */
  async change(index, change) {
    const before = this.#databases[index];
    const name = change === "replace" ? `database-${++this.#serial}` : before.name;
    const settings = SLIPS[change] ? before.settings : `${name}-settings-${++this.#serial}`;
    const database = (this.#databases[index] = { name, settings, login: `${name}-login`, slip: SLIPS[change] });
    for (const child of ["settings", "login"]) {
      if (!before || before[child] === database[child]) continue;
      this.drop(before[child]);
      this.#seen.delete(before[child]);
    }
    const owner = (name) => ({ ...CONFIG_MAP, metadata: { namespace: this.home, name, labels: { database: "" } } });
    if (before && before.name !== name) await this.cluster.delete(owner(before.name));
    await this.cluster.apply({ ...owner(name), data: { settings, ...database.slip?.data } });
  }

  async differences() {
    const lists = [CONFIG_MAP, SECRET].map((type) => this.cluster.list({ ...type, namespace: this.namespace }));
    const children = new Map((await Promise.all(lists)).flat().map((it) => [it.metadata.name, it]));
    const [lost, lostData, leftovers] = [[], [], []];
    for (const database of this.#databases) {
      for (const name of [database.settings, database.login]) {
        const [live, seen] = [children.get(name), this.#seen.get(name)];
        children.delete(name);
        if (!seen && !live) lost.push(`${name} was not made`);
        else if (!seen) this.#seen.set(name, live);
        else if (live?.metadata.uid !== seen.metadata.uid || live.data?.password !== seen.data?.password)
          lostData.push(name);
      }
      const leaves = database.slip?.leaves ?? [];
      leftovers.push(...leaves.map((child) => ({ plugin: "databases", owner: database.name, name: database[child] })));
    }
    return { lost, lostData, leftovers, leaked: [...children.keys()] };
  }
}
