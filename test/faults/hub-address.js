// One address for a host's connection "hub", which can come to lead to another control plane.
import fs from "node:fs";
import { standInCrds } from "../plugins/support/engine.js";
import { CLUSTER_NAME } from "../plugins/support/ocm.js";
import { grantOnHub } from "../support/rights.js";

const tokenIn = (kubeconfig) => JSON.parse(fs.readFileSync(kubeconfig, "utf8")).users[0].user.token;

export class HubAddress {
  /** By hub, a kubeconfig with the rights that `rbac` prints there. */
  #accounts = new Map();

  /** The plugins' account must not be one that they use at home, which may be a hub too. */
  constructor(proxy, plugins) {
    this.proxy = proxy;
    this.plugins = plugins.map((it) => ({ ...it, serviceAccount: { namespace: "default", name: "connection" } }));
  }

  /** The first must be the cluster behind the proxy. */
  async prepare(hub) {
    await Promise.all([hub.installCrds(await standInCrds()), hub.namespace(CLUSTER_NAME)]);
    this.#accounts.set(hub, await grantOnHub(hub, this.plugins));
    this.kubeconfig ??= this.proxy.via(this.#accounts.get(hub));
  }

  /** As when a load balancer gets another backend: the open connections break, and the same credentials work. */
  leadTo(hub) {
    const authorization = `Bearer ${tokenIn(this.kubeconfig)}`;
    const isForHub = ({ headers }) => headers.authorization === authorization;
    this.proxy.divert(isForHub, hub, tokenIn(this.#accounts.get(hub)));
    this.proxy.cut(isForHub);
  }
}
