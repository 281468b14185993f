import { type Cancel, sleep } from "../base/clock.js";
import { Failure, messageOf } from "../base/errors.js";
import { Task } from "../base/task.js";
import type { Hooks } from "../engine/hooks/hooks.js";
import type { PluginHooks, Registration } from "../engine/hooks/plugin-hooks.js";
import type { Waiting } from "../engine/model/plugin.js";
import { CLUSTER_ROLES } from "../kube/built-in-kinds.js";
import { hasCode } from "../kube/errors.js";
import type { OwnerReference } from "../kube/objects.js";
import { ClientConfigs, hostOf } from "./address.js";
import { AdmissionRegistrar } from "./admission-registrar.js";
import { ConversionRegistrar } from "./conversion-registrar.js";
import { type KeyPair, ListenerCredentials } from "./credentials.js";
import { Leftovers } from "./leftovers.js";
import { isStale, isSynced, Objects, type Watch } from "./objects.js";
import type { WebhookContext, WebhookSettings } from "./options.js";
import { answersAtOnce } from "./plugins.js";

// The API server learns of a registration from a watch of its own.
const SERVER_LAG_MS = 250;
// A Service leads to a Pod only after its next readiness probe.
const SERVICE_LAG_MS = 7_000;
const START_POLL_MS = 20;
const RENEWAL_CHECK_MS = 3_600_000;

/**
 * The control loop behind the listener. Every replica follows the certificate and tells its plugins whether they are
 * registered; the leader also rotates and registers.
 */
export class Registrar {
  readonly credentials: ListenerCredentials;
  readonly exemptNamespaces: string[];
  private readonly objects: Objects;
  private readonly admission: AdmissionRegistrar;
  private readonly conversions: ConversionRegistrar;
  private readonly leftovers: Leftovers;
  /** The plugins for which leftovers were last looked for. */
  private sweptFor: string | undefined;
  private readonly owner: Watch | undefined;
  private readonly task: Task;
  private readonly told = new WeakMap<PluginHooks, Registration>();
  /** What the last pass could not do, by `admission`, `certificate`, `leftovers` or `conversion PLUGIN`. */
  private problems = new Map<string, Waiting>();
  private failed = false;
  private reachableAt: number | undefined;
  private cancelTimer: Cancel | undefined;

  constructor(
    private readonly hooks: Hooks,
    private readonly settings: WebhookSettings,
    private readonly context: WebhookContext,
    private readonly serve: (keyPair: KeyPair) => void,
  ) {
    const { cluster, namespace, log } = context;
    this.task = new Task({ clock: cluster.clock, log }, () => this.pass());
    this.objects = new Objects(cluster, () => void this.sync());
    this.credentials = new ListenerCredentials(settings, context, this.objects, hostOf(settings));
    const clientConfigs = new ClientConfigs(settings, this.credentials);
    // A hook that no host answers must not keep the host's Pods from being made.
    const own = settings.ephemeral ? [] : [context.podNamespace ?? [], settings.service?.namespace ?? []].flat();
    this.exemptNamespaces = [...new Set(["kube-system", ...own])];
    const exemptions = { namespaces: this.exemptNamespaces, recordsNamespace: namespace };
    this.leftovers = new Leftovers(context, clientConfigs, (plugin) => this.pluginNames.includes(plugin));
    this.admission = new AdmissionRegistrar(hooks, context, this.objects, clientConfigs, exemptions);
    this.conversions = new ConversionRegistrar(hooks, context, this.objects, clientConfigs, this.leftovers);
    this.owner = settings.owner ? this.objects.watch(CLUSTER_ROLES, { name: settings.owner }) : undefined;
  }

  /** Whether the API server has any reason to call. */
  get isCalled(): boolean {
    return !this.admission.isEmpty || this.conversions.crds.length > 0;
  }

  /** Resolves once there is a certificate. */
  async start(): Promise<void> {
    await this.credentials.readFolder();
    while (!this.credentials.keyPair) {
      await this.sync();
      const problem = this.problems.get("certificate");
      if (problem && !this.credentials.keyPair) throw new Failure(problem.message);
      if (!this.credentials.keyPair) await sleep(this.context.cluster.clock, START_POLL_MS);
    }
  }

  sync(): Promise<void> {
    return this.task.run();
  }

  async close(): Promise<void> {
    await this.task.close();
    this.cancelTimer?.();
    if (this.settings.ephemeral && this.credentials.keyPair) await this.unregisterAll();
    this.objects.close();
  }

  private async unregisterAll(): Promise<void> {
    try {
      await this.objects.catchUp();
      await this.admission.unregisterAll();
      for (const crd of this.conversions.crds) await this.conversions.write(crd, undefined);
    } catch (error) {
      const hint = `reconcilium unregister --namespace ${this.context.namespace}`;
      this.context.log.error(`cannot unregister the webhooks: ${messageOf(error)}`, { hint });
    }
  }

  private async pass(): Promise<"done" | "retry"> {
    const problems = new Map<string, Waiting>();
    const startedAt = this.context.cluster.clock.now();
    this.failed = false;
    await this.attempt(problems, "certificate", "store the webhooks' certificate", async () => {
      if (!this.owner || isSynced(this.owner)) await this.credentials.load(this.ownerReferences);
    });
    const { keyPair } = this.credentials;
    if (keyPair) {
      this.serve(keyPair);
      this.conversions.followPlugins();
      // Before the writes, since a plugin must learn that its conversion was missing.
      this.tellPlugins(false);
      await this.register(problems);
    }
    this.problems = problems;
    if (keyPair && this.tellPlugins(false)) {
      await sleep(this.context.cluster.clock, SERVER_LAG_MS);
      this.tellPlugins(true);
      // Versions that waited for these hooks can now be served.
      void this.sync();
    }
    this.schedule(startedAt);
    return this.failed ? "retry" : "done";
  }

  private async register(problems: Map<string, Waiting>): Promise<void> {
    const { isLeader } = this.context;
    const reachable = this.isReachable();
    let complete = !this.conversions.isLoading;
    for (const crd of this.conversions.crds) {
      const plugin = this.conversions.converterFor(crd);
      const hooks = plugin === undefined ? undefined : this.hooks.get(plugin);
      await this.attempt(problems, `conversion ${plugin}`, `set the conversion of ${crd.name}`, async () => {
        if (isLeader()) await this.conversions.write(crd, plugin, hooks && this.told.get(hooks)?.admission);
      });
    }
    await this.attempt(problems, "admission", "register the admission webhooks", async () => {
      if (!this.admission.isSynced) complete = false;
      else if (this.owner && !this.ownerReferences) {
        throw new Failure(`the ClusterRole "${this.settings.owner}" of --webhook-owner does not exist`);
      } else if (isLeader()) await this.admission.write(this.ownerReferences, reachable);
    });
    await this.attempt(problems, "certificate", "rotate the webhooks' certificate", async () => {
      if (isLeader()) await this.credentials.rotate(complete && !this.failed);
      await this.credentials.renewToken();
    });
    await this.attempt(problems, "leftovers", "remove what this host registered under an earlier name", async () => {
      if (isLeader() && reachable && complete) await this.removeLeftovers();
    });
  }

  private get pluginNames(): string[] {
    return this.context.plugins?.names() ?? this.hooks.plugins.map(({ definition }) => definition.name);
  }

  /** Not before their successors are registered, or a write could pass with no hook at all. */
  private async removeLeftovers(): Promise<void> {
    const { hooks, context, admission } = this;
    const names = this.pluginNames.join();
    if (names === this.sweptFor || !answersAtOnce(hooks, context.plugins)) return;
    if (!hooks.plugins.every((plugin) => plugin.knowsGrants && admission.isRegistered(plugin))) return;
    await this.leftovers.remove();
    this.sweptFor = names;
  }

  private async attempt(
    problems: Map<string, Waiting>,
    key: string,
    what: string,
    work: () => Promise<void>,
  ): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.failed = true;
      if (isStale(error)) return;
      const message = `cannot ${what}: ${messageOf(error)}`;
      if (this.problems.get(key)?.message !== message) this.context.log.warn(message);
      problems.set(key, { state: "Waiting", reason: hasCode(error, 403) ? "Forbidden" : "Unavailable", message });
    }
  }

  private get ownerReferences(): OwnerReference[] | undefined {
    const role = this.owner?.informer.get("", this.settings.owner!);
    return role && [{ apiVersion: CLUSTER_ROLES.apiVersion, kind: CLUSTER_ROLES.kind, name: role.name, uid: role.uid }];
  }

  private isReachable(): boolean {
    if (!this.settings.service) return true;
    const now = this.context.cluster.clock.now();
    if (answersAtOnce(this.hooks, this.context.plugins)) this.reachableAt ??= now + SERVICE_LAG_MS;
    return now >= (this.reachableAt ?? Infinity);
  }

  private registrationOf(plugin: PluginHooks): Registration {
    const { name, admission: settings } = plugin.definition;
    const admission = plugin.isPermitted && this.admission.isRegistered(plugin);
    const problem =
      this.problems.get(`conversion ${name}`) ?? (settings && !admission ? this.problems.get("admission") : undefined);
    try {
      return { admission, conversions: this.conversions.statesOf(plugin), problem };
    } catch (error) {
      return {
        admission,
        conversions: new Map(),
        problem: { state: "Waiting", reason: "Unavailable", message: messageOf(error) },
      };
    }
  }

  /** Unless `settled`, it holds back what has newly been registered, and says whether there is any. */
  private tellPlugins(settled: boolean): boolean {
    let heldBack = false;
    for (const plugin of this.hooks.plugins) {
      const [before, now] = [this.told.get(plugin), this.registrationOf(plugin)];
      if (!settled && now.admission && !before?.admission) [now.admission, heldBack] = [false, true];
      for (const [conversion, state] of settled ? [] : now.conversions) {
        if (state !== "registered" || before?.conversions.get(conversion) === state) continue;
        now.conversions.delete(conversion);
        heldBack = true;
      }
      this.told.set(plugin, now);
      plugin.setRegistration(now);
    }
    return heldBack;
  }

  /** Whatever fell due before `since`, the last pass has seen. */
  private schedule(since: number): void {
    const { clock } = this.context.cluster;
    const due = [this.credentials.dueAt ?? 0, this.credentials.tokenDueAt, this.reachableAt ?? 0].filter(
      (at) => at >= since,
    );
    this.cancelTimer?.();
    this.cancelTimer = clock.after(Math.min(since + RENEWAL_CHECK_MS, ...due) - clock.now(), () => void this.sync());
  }
}
