// What an operator can learn of the children that stay though no plan names them.
import { reconcilium } from "../../test/support/host.js";

const EVENTS = { verb: "create", resource: "events" };

/** What `reconcilium approve` lists, if anything waits. */
export async function holdOf({ cluster, workload }, plugin) {
  const flags = ["-o", "json", "--namespace", workload.namespace, "--kubeconfig", cluster.kubeconfig];
  const { code, stdout } = await reconcilium(["approve", plugin, ...flags]);
  return code === 0 ? JSON.parse(stdout) : undefined;
}

/** An Event that one of the soak's own faults has cost still counts, and one that the server refused does not. */
function isWarnedOf({ proxy }, leftovers) {
  const others = leftovers.length > 1 ? ` (and ${leftovers.length - 1} more)` : "";
  return proxy.requests(EVENTS).some(({ body, status }) => {
    if (!leftovers.some(({ name }) => body.includes(`/${name}${others}, which stays`))) return false;
    const { type, reason, regarding } = JSON.parse(body);
    const isRefused = status >= 400 && status < 429;
    return type === "Warning" && reason === "ChildKept" && regarding.name === leftovers[0].owner && !isRefused;
  });
}

/** The names of those that have no Warning and are in no hold, unless the plugin has that many orphans. */
export async function unreported(soak, leftovers) {
  const ofOwner = ({ owner }) => leftovers.filter((other) => other.owner === owner);
  const silent = leftovers.filter((it) => !it.owner || !isWarnedOf(soak, ofOwner(it)));
  const names = [];
  for (const plugin of new Set(silent.map((it) => it.plugin))) {
    const hold = await holdOf(soak, plugin);
    const held = hold?.reason === "DeletionsHeld" ? hold.held.map(({ target }) => target.name) : [];
    const rest = silent.filter((it) => it.plugin === plugin && !held.includes(it.name));
    if (rest.length > (await soak.host.metric("reconcilium_plugin_orphans", { plugin })))
      names.push(...rest.map(({ name }) => name));
  }
  return names;
}
