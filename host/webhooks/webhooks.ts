import { sleep } from "../base/clock.js";
import type { Json } from "../base/json.js";
import { ADMISSION_TIMEOUT_MS, CONVERSION_TIMEOUT_MS, type Hooks } from "../engine/hooks/hooks.js";
import { Listener } from "./listener.js";
import type { Route } from "./names.js";
import type { WebhookContext, WebhookSettings } from "./options.js";
import { answersAtOnce, mayComeSoon, standingOf } from "./plugins.js";
import { Registrar } from "./registrar.js";
import { admissionReview, conversionReview, parseAdmissionReview, parseConversionReview, Refusal } from "./reviews.js";
import { IndirectReview } from "./subresources.js";

type Readiness = { ready: boolean; lines: string[] };

// Time for a Service to stop leading here.
const DRAIN_MS = 5_000;
// An answer that names the plugin is of more use than the API server's own time-out.
const ANSWER_EARLY_MS = 500;
const LOADING_POLL_MS = 25;
// A kubelet replaces a mounted Secret through a link, which file watches miss.
const CERT_DIR_POLL_MS = 2_000;

const notRunning = (plugin: string): string => `plugin "${plugin}" is not running; its status says why`;

/**
 * Serves the plugins' hooks to the API server, and keeps them registered.
 *
 * It guarantees that a webhook is registered only once it is answered, and that a request for a plugin which has gone
 * is allowed while its registration is being removed. It assumes that every replica runs the same plugins.
 */
export class Webhooks {
  private readonly listener: Listener;
  private readonly closing = new AbortController();
  private registrar: Registrar | undefined;
  private wasReady = false;

  private constructor(
    private readonly hooks: Hooks,
    private readonly settings: WebhookSettings,
    private readonly context: WebhookContext,
  ) {
    this.listener = new Listener(
      {
        accepts: (route, path) => this.registrar?.credentials.accepts(route, path) ?? false,
        review: (route, review, timeoutMs) => this.review(route, review, timeoutMs),
        hungUp: () => {
          this.registrar?.credentials.tokenWasShown();
          void this.registrar?.sync();
        },
      },
      context,
    );
  }

  /** Call it before the first plugin is installed. A rejection leaves nothing open. */
  static async start(hooks: Hooks, settings: WebhookSettings, context: WebhookContext): Promise<Webhooks> {
    const webhooks = new Webhooks(hooks, settings, context);
    try {
      await webhooks.open();
      return webhooks;
    } catch (error) {
      await webhooks.close();
      throw error;
    }
  }

  /** This replica may have become the leader. */
  onAcquired(): void {
    void this.registrar?.sync();
  }

  /**
   * A Service leads only to ready replicas. So readiness must not wait for what needs an answer from the listener, and
   * must not end whenever a plugin is upgraded, which happens on all replicas at once.
   */
  readiness({ ready, lines }: Readiness): Readiness {
    if (this.listener.draining) return { ready: false, lines: ["shutting down"] };
    const { hooks, settings, context } = this;
    const registering = hooks.plugins.some(({ isRegistered }) => !isRegistered);
    const converting = hooks.plugins.some(({ definition }) => definition.conversions?.length);
    const comesFirst = registering ? settings.service !== undefined || !context.isLeader() : converting;
    this.wasReady ||= (ready || comesFirst) && answersAtOnce(hooks, context.plugins);
    return { ready: this.wasReady, lines };
  }

  /** The first step of a shutdown. It goes on answering, while the API server turns to other replicas. */
  async drain(): Promise<void> {
    this.listener.draining = true;
    if (this.registrar?.isCalled && !this.settings.ephemeral) await sleep(this.context.cluster.clock, DRAIN_MS);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.registrar?.close();
    await this.listener.close();
  }

  private async open(): Promise<void> {
    const { hooks, settings, context } = this;
    const address = await this.listener.listen(settings.listen);
    const url = settings.url ?? address;
    const registrar = new Registrar(hooks, { ...settings, url }, context, (keyPair) => this.listener.serve(keyPair));
    this.registrar = registrar;
    const sync = (): void => void registrar.sync();
    hooks.setRegistrar(sync);
    context.plugins?.subscribe(sync);
    await registrar.start();
    if (settings.certDir) void this.followCertDir(registrar);
    context.log.info("serving webhooks", { address, exemptNamespaces: registrar.exemptNamespaces.join() });
  }

  private async followCertDir(registrar: Registrar): Promise<void> {
    const { signal } = this.closing;
    while (!signal.aborted) {
      if (await registrar.credentials.readFolder()) void registrar.sync();
      await sleep(this.context.cluster.clock, CERT_DIR_POLL_MS, signal);
    }
  }

  private async review(route: Route, review: Json, timeoutMs = Infinity): Promise<Json> {
    const { plugin, hook } = route;
    if (hook === undefined) {
      const { uid, objects, to } = parseConversionReview(review);
      const leftMs = await this.untilLoaded(route, Math.min(timeoutMs, CONVERSION_TIMEOUT_MS));
      const isStopped = standingOf(plugin, this.hooks, this.context.plugins) === "stopped";
      if (isStopped) return conversionReview(uid, { error: notRunning(plugin) });
      return conversionReview(uid, await this.hooks.convert({ plugin }, objects, to, leftMs));
    }
    const { uid, admission, indirect } = parseAdmissionReview(review);
    const leftMs = await this.untilLoaded(route, Math.min(timeoutMs, ADMISSION_TIMEOUT_MS));
    const verdict = await (indirect
      ? new IndirectReview(this.hooks, this.context.cluster, { plugin, hook }, indirect, admission, leftMs).verdict()
      : this.hooks.admit({ plugin, hook }, admission, leftMs));
    return admissionReview(uid, plugin, verdict, this.hooks.get(plugin)?.definition.admission);
  }

  /** Gives the time that is left. Where it refuses, the API server applies the registered `failurePolicy`. */
  private async untilLoaded(route: Route, timeoutMs: number): Promise<number> {
    const { hooks, context } = this;
    const { clock } = context.cluster;
    const until = clock.monotonic() + timeoutMs - ANSWER_EARLY_MS;
    let leftMs = timeoutMs - ANSWER_EARLY_MS;
    while (leftMs > 0 && mayComeSoon(route, hooks, context.plugins)) {
      await sleep(clock, LOADING_POLL_MS);
      leftMs = Math.floor(until - clock.monotonic());
    }
    const standing = standingOf(route.plugin, hooks, context.plugins);
    if (standing === "loading") throw new Refusal(503, `plugin "${route.plugin}" is still loading`);
    if (standing === "broken") throw new Refusal(503, notRunning(route.plugin));
    return leftMs;
  }
}
