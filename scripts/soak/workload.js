// What the soak's user does, and what must come of it. ManifestWorks make ConfigMaps, which tries children, status and
// finalizers; Deployments follow ConfigMaps, which tries reads and patches.
import fc from "fast-check";
import { marksOf } from "../../test/engine/setup.js";
import { addManagers, clearManagedFields, patchIfThere, restore } from "../../test/faults/backups.js";
import { CONFIG_MAP, DEPLOYMENT, reloadedDeployment } from "../../test/faults/objects.js";
import { removeAll } from "../../test/faults/states.js";
import { CLUSTER_NAME, conditionOf, MANIFEST_WORK, manifestWork } from "../../test/plugins/support/ocm.js";

const WORKS = 24;
const SLOTS = ["a", "b", "c", "d"];
const DEPLOYMENTS = 4;
const CHILD_LABEL = "soak-child";
// Every work names it, which makes for more managers than the server keeps apart.
const COMMON = "common";

const work = fc.nat(WORKS - 1);
const slot = fc.constantFrom(...SLOTS);
const change = (weight, type, fields) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) });

export const anyWorks = fc.uniqueArray(work, { minLength: 2, maxLength: 2 });
export const anyChange = fc.oneof(
  change(10, "edit", { work, slots: fc.subarray(SLOTS, { minLength: 1 }) }),
  change(1, "spoil", { work }),
  change(2, "remove", { work }),
  change(2, "tamper", { work, slot }),
  change(1, "deleteChild", { work, slot }),
  change(1, "clearManagedFields", { work, slot }),
  change(1, "addManagers", { work, slot }),
  change(4, "restore", { pick: fc.nat(), managedFields: fc.boolean() }),
  change(3, "reconfigure", { deployment: fc.nat(DEPLOYMENTS - 1) }),
);

export class Workload {
  /** By place: the work's name, and its children's values by name. */
  #works = new Map();
  /** The `#works` of each hub that is not in use. */
  #worksOn = new Map();
  #formerWorks;
  /** Children that a change has dropped since the last check: the only ones that the host may delete. */
  #dropped = new Set();
  /** By name, the UIDs of the children from before the hub was swapped or restored. Only an approval lets one go. */
  #precious = new Map();
  /** By Deployment: the hash that it had before its ConfigMap last changed. */
  #outdated = new Map();
  /** Objects that have been lost, and are yet to be restored. */
  #backup = [];
  /** Places that no change touches until the next check: a child dropped before it is taken back is rightly an orphan. */
  #recovering = new Set();
  #serial = 0;
  /** The name that every mark must have for its Plugin. */
  plugin = "manifest-work";

  constructor(cluster, namespace) {
    this.cluster = cluster;
    this.hub = cluster;
    this.namespace = namespace;
  }

  async start() {
    for (let index = 0; index < DEPLOYMENTS; index++) {
      await this.cluster.create(this.#configMap(`app-${index}`, "0"));
      await this.cluster.create(reloadedDeployment(this.namespace, `app-${index}`));
      this.#outdated.set(`app-${index}`, undefined);
    }
    for (let place = 0; place < WORKS; place++) await this.edit({ work: place, slots: SLOTS.slice(0, 2) });
  }

  /** Leaves nothing for a later host to work on. */
  async stop() {
    await removeAll(this.cluster, { ...MANIFEST_WORK, namespace: CLUSTER_NAME });
    await removeAll(this.cluster, { ...DEPLOYMENT, namespace: this.namespace });
  }

  async edit({ work: place, slots }) {
    if (this.#recovering.has(place)) return;
    // Names are never used twice, so that whatever the host keeps by name shows as growth.
    const name = this.#works.get(place)?.name ?? `${this.namespace}-${++this.#serial}`;
    const children = new Map(slots.map((it) => [`${name}-${it}`, String(++this.#serial)]));
    this.#replace(place, { name, children });
    await this.#put(this.hub, { name, children });
  }

  /** A spec that the server refuses for every child, and then the one before. No child may go for it. */
  async spoil({ work: place }) {
    if (!this.#works.has(place) || this.#recovering.has(place)) return;
    const { name, children } = this.#works.get(place);
    const manifests = [...children].map(([child, value]) => this.child(child, value));
    const refused = manifests.map((manifest) => ({ ...manifest, data: { "not a key": "" } }));
    for (const spec of [refused, manifests]) await this.hub.apply(this.#work(name, spec));
  }

  async remove({ work: place }) {
    if (this.#recovering.has(place)) return;
    const removed = this.#works.get(place);
    this.#replace(place, undefined);
    if (removed) await this.hub.delete(manifestWork(removed.name, []));
  }

  async tamper(which) {
    const child = await this.cluster.get(this.#childAt(which));
    if (!child) return;
    // Other controllers copy annotations like this, ownership marks and all.
    const { annotations } = child.metadata;
    await this.cluster.apply(this.#configMap(`copy-${which.slot}`, "copy", { annotations }));
    await patchIfThere(this.cluster, child, { data: { value: "tampered" } });
  }

  async clearManagedFields(which) {
    if (!this.#works.get(which.work)?.children.has(this.#childAt(which).metadata.name)) return;
    this.#recovering.add(which.work);
    await clearManagedFields(this.cluster, this.#childAt(which));
  }

  addManagers(which) {
    return addManagers(this.cluster, this.#childAt(which));
  }

  /** Backs these works up with their children, and deletes them. The cluster must be as planned. */
  async lose(places) {
    for (const place of places.filter((it) => this.#works.has(it))) {
      const planned = this.#works.get(place);
      const children = [...planned.children.keys()].map((name) => this.child(name));
      this.#backup.push({ object: await this.hub.get(manifestWork(planned.name, [])), place, planned });
      for (const child of children) this.#backup.push({ object: await this.cluster.get(child), place });
      await this.remove({ work: place });
    }
  }

  /** A hub that is new gets two thirds of the works, and half of those with one child only. One that is not has its own. */
  async prepareSwap(hub) {
    if (!this.#worksOn.has(hub)) {
      const copies = [...this.#works].flatMap(([place, { name, children }], index) => {
        return index % 3 === 0
          ? []
          : [[place, { name, children: new Map([...children].slice(0, index % 3 === 1 ? 1 : undefined)) }]];
      });
      for (const [, work] of copies) await this.#put(hub, work);
      this.#worksOn.set(hub, new Map(copies));
    }
    this.#worksOn.set(this.hub, this.#works);
    await this.expectWorks(this.#worksOn.get(hub));
    this.hub = hub;
  }

  /** For `expectWorks`, once the hub has been restored to this moment. */
  snapshot() {
    return new Map(this.#works);
  }

  /** The hub is about to have these works, with no word to the host. The cluster must be as planned. */
  async expectWorks(works) {
    const children = await this.cluster.list({ ...CONFIG_MAP, namespace: this.namespace, labelSelector: CHILD_LABEL });
    this.#precious = new Map(children.map(({ metadata }) => [metadata.name, metadata.uid]));
    [this.#formerWorks, this.#works] = [this.#works, works];
  }

  /** Puts back, from its source, the first work of which the hub has lost all trace. */
  async bringOneBack() {
    const [place, work] = [...this.#formerWorks].find(([place]) => !this.#works.has(place)) ?? [];
    if (!work) return;
    this.#works.set(place, work);
    await this.#put(this.hub, work);
  }

  /** The user has let the leftovers go. */
  async approved() {
    for (const { name } of (await this.differences()).leftovers) this.drop(name);
    this.#precious.clear();
  }

  drop(name) {
    this.#dropped.add(name);
  }

  /** The host removes the records of the Plugin's old name, and nothing else. */
  renamePlugin() {
    for (const prefix of ["reconcilium-", "reconcilium.holds."]) this.drop(prefix + this.plugin);
    this.plugin = `renamed-${++this.#serial}`;
  }

  /** Restores one object. As in Velero, one that exists again is passed over. */
  async restore({ pick, managedFields }) {
    if (this.#backup.length === 0) return;
    const [{ object, place, planned }] = this.#backup.splice(pick % this.#backup.length, 1);
    if (planned) this.#works.set(place, planned);
    await restore(planned ? this.hub : this.cluster, object, { managedFields }).catch((error) => {
      if (error.code !== 409) throw error;
    });
  }

  async restoreTheRest() {
    while (this.#backup.length > 0) await this.restore({ pick: 0, managedFields: true });
  }

  async deleteChild(which) {
    await this.cluster.delete(this.#childAt(which));
  }

  async reconfigure({ deployment }) {
    const name = `app-${deployment}`;
    this.#outdated.set(name, hashOn(await this.cluster.get({ ...DEPLOYMENT, namespace: this.namespace, name })));
    await this.cluster.apply(this.#configMap(name, String(++this.#serial)));
  }

  child(name, value) {
    return this.#configMap(name, value, { labels: { [CHILD_LABEL]: "true" } });
  }

  /** How the cluster differs from what the changes so far call for. */
  async differences() {
    const { cluster, namespace, plugin } = this;
    const byName = async (query, from = cluster) =>
      new Map((await from.list(query)).map((it) => [it.metadata.name, it]));
    const works = await byName({ ...MANIFEST_WORK, namespace: CLUSTER_NAME }, this.hub);
    const children = await byName({ ...CONFIG_MAP, namespace, labelSelector: CHILD_LABEL });
    const sharers = this.#ownersOf(await cluster.get(this.#configMap(COMMON)));
    const lost = [];
    const lostData = [...this.#precious].flatMap(([name, uid]) =>
      children.get(name)?.metadata.uid === uid ? [] : name,
    );
    for (const { name, children: wanted } of this.#works.values()) {
      const { metadata, status } = works.get(name);
      const applied = conditionOf(status, "Applied");
      if (applied?.status !== "True" || applied.observedGeneration !== metadata.generation)
        lost.push(`the status of ${name} is not that of generation ${metadata.generation}`);
      if (!sharers.delete(name)) lost.push(`${name} has no share in ${COMMON}`);
      for (const [child, value] of wanted) {
        if (!this.#ownersOf(children.get(child)).has(name)) lost.push(`${child} does not have the mark of ${name}`);
        if (children.get(child)?.data?.value !== value) lost.push(`${child} does not hold ${value}`);
        children.delete(child);
      }
      works.delete(name);
    }
    for (const name of works.keys()) lost.push(`${name} keeps its finalizer`);
    for (const [name, deployment] of await byName({ ...DEPLOYMENT, namespace })) {
      if (hashOn(deployment) === this.#outdated.get(name)) lost.push(`${name} was not rolled`);
    }
    const leftovers = [...this.#precious.keys()]
      .filter((name) => children.delete(name))
      .map((name) => ({ plugin, name }));
    const leaked = [...children.keys()];
    for (const sharer of sharers) {
      const name = `the mark of ${sharer} on ${COMMON}`;
      // It stays for as long as that work's other children do.
      if (!leftovers.some((it) => it.name.startsWith(`${sharer}-`))) leaked.push(name);
    }
    return { lost, lostData, leftovers, leaked };
  }

  /** Which of these deleted objects no change had dropped. It ends a check, and starts the count anew. */
  unwarranted(deleted) {
    const names = deleted.filter((name) => !this.#dropped.has(name));
    this.#dropped.clear();
    this.#recovering = new Set(this.#backup.map(({ place }) => place));
    return names;
  }

  #put(hub, { name, children }) {
    return hub.apply(
      this.#work(
        name,
        [...children].map(([child, value]) => this.child(child, value)),
      ),
    );
  }

  #work(name, manifests) {
    const resourceIdentifier = { resource: "configmaps", namespace: this.namespace, name: COMMON };
    const manifestConfigs = [{ resourceIdentifier, updateStrategy: { type: "CreateOnly" } }];
    return manifestWork(name, [...manifests, this.#configMap(COMMON, "0")], { manifestConfigs });
  }

  /** The names of the works that have a mark on it, under the Plugin's present name. */
  #ownersOf(child) {
    const marks = child ? marksOf(child).map((key) => JSON.parse(child.metadata.annotations[key])) : [];
    const current = marks.filter(({ plugin }) => plugin === this.plugin);
    return new Set(current.map(({ object }) => object.split("/")[1]));
  }

  #replace(place, next) {
    const before = this.#works.get(place)?.children.keys() ?? [];
    for (const child of before) if (!next?.children.has(child)) this.#dropped.add(child);
    if (next) this.#works.set(place, next);
    else this.#works.delete(place);
  }

  #childAt({ work: place, slot: name }) {
    return this.child(`${this.#works.get(place)?.name ?? "none"}-${name}`);
  }

  #configMap(name, value, metadata) {
    return { ...CONFIG_MAP, metadata: { namespace: this.namespace, name, ...metadata }, data: { value } };
  }
}

function hashOn(deployment) {
  return deployment.spec.template.metadata.annotations?.["reconcilium.dev/config-hash"];
}
