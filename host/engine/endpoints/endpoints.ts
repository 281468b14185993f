import type { Clock } from "../../base/clock.js";
import { type Json, jsonEqual } from "../../base/json.js";
import { SECRETS } from "../../kube/built-in-kinds.js";
import type { Cluster } from "../../kube/cluster.js";
import { isLoopback } from "../../kube/proxies.js";
import { userOf } from "../auth/accounts.js";
import type { Dependencies } from "../cache/dependencies.js";
import type { NotSynced } from "../cache/tracked-informer.js";
import type { HttpQuery, ObjectRef, Plan, PodRef } from "../model/abi.js";
import { PluginError } from "../model/errors.js";
import { formatReply } from "../model/format.js";
import { type Endpoint, type EndpointTransport, HTTP_LIMITS } from "../model/http.js";
import type { ExchangeTrace } from "../model/observer.js";
import type { PluginDefinition, Waiting } from "../model/plugin.js";
import type { Redactor } from "../report/redactor.js";
import { checkSecretUrlUnwritten, confine } from "./confinement.js";
import { EndpointClient } from "./endpoint-client.js";
import { checkPodStatusUnwritten, Pods, type PodsOptions } from "./pods.js";
import { ResponseCache } from "./response-cache.js";
import { mintToken } from "./sign-in/account-token.js";
import { UnsettledReads } from "./unsettled-reads.js";

const DEFAULT_MAX_AGE_SECONDS = 300;

export interface EndpointsOptions extends Pick<PodsOptions, "cache" | "checkRead"> {
  home: Cluster;
  clock: Clock;
  transport: EndpointTransport;
  exchanged(trace: ExchangeTrace): void;
  problemChanged(): void;
  /** Nothing is sent after this, though `close` may wait long for the plugin's writes. */
  stopping: AbortSignal;
}

export interface Service {
  client: EndpointClient;
  responses: ResponseCache;
  pods: Pods | undefined;
}

// A refusal, a time-out, or what is likely a login page.
const NO_ANSWER = [302, 303, 401, 403, 408];

export interface HttpRead {
  reply: string | NotSynced;
  sensitive: boolean;
  /** There is no answer, and nothing will enqueue the reader when there could be. */
  needsRetry: boolean;
  /** The service has not said what was asked. */
  failed?: boolean;
  status?: number;
}

interface ReadingCall {
  dependencies: Dependencies;
  redactor: Redactor;
  /** Its object is being deleted. */
  terminating?: boolean;
}

/** `GET /v1/a of endpoint "vault"`. A query string is left out, since it may hold a token. */
export function describeExchange(method: string, endpoint: string, path: string): string {
  return `${method} ${JSON.stringify(path.split("?")[0]!.slice(0, 200))} of endpoint "${endpoint}"`;
}

/** The outside services of one version of one plugin. */
export class Endpoints {
  private readonly services = new Map<string, Service>();
  private readonly unsettled: UnsettledReads;

  constructor(
    private readonly definition: PluginDefinition,
    private readonly options: EndpointsOptions,
  ) {
    this.unsettled = new UnsettledReads(options.clock);
    for (const endpoint of definition.endpoints ?? []) this.services.set(endpoint.name, this.open(endpoint));
  }

  get busy(): boolean {
    return [...this.services.values()].some(({ client }) => client.busy);
  }

  get anySensitive(): boolean {
    return this.definition.endpoints?.some(({ sensitive }) => sensitive) ?? false;
  }

  /** A sign-in that an operator must mend. It is the plugin's problem even where each call goes on without it. */
  get problem(): Waiting | undefined {
    for (const [name, { client, responses }] of this.services) {
      const problem = client.credentials.problem ?? responses.problem;
      if (problem) return { state: "Waiting", reason: "SignInFailed", message: `endpoint "${name}": ${problem}` };
    }
    return undefined;
  }

  /** Throws a PluginError where the manifest or the grant does not allow it. */
  serviceFor(name: string, method: string, pod?: PodRef): Service {
    const service = this.services.get(name);
    const what = `${JSON.stringify(method.slice(0, 16))} of endpoint ${JSON.stringify(name.slice(0, 64))}`;
    const refuse = (why: string): never => {
      throw new PluginError("scope", `it asked for a ${what}, ${why}`);
    };
    if (!service?.client.endpoint.methods.includes(method))
      return refuse("which is outside `endpoints` in its manifest");
    const { url, urlFrom, pods } = service.client.endpoint;
    if (pod && !pods) refuse("and named a Pod, but the Plugin grants that endpoint no `pods`");
    if (!pod && !url && !urlFrom) refuse("and named no Pod, but the Plugin grants that endpoint as `pods`");
    return service;
  }

  /** Throws a PluginError where the plan for this object could change where an endpoint leads. */
  checkAddressesKept(plan: Plan, object: ObjectRef): void {
    for (const { name, pods, url, urlFrom } of this.definition.endpoints ?? []) {
      if (pods && !url) checkPodStatusUnwritten(plan, object);
      if (urlFrom) checkSecretUrlUnwritten(plan, object, name, urlFrom);
    }
  }

  /** Takes the last good credentials from the version before, for each endpoint that is granted as it was there. */
  inherit(earlier: Endpoints): void {
    const grantIn = ({ definition, services }: Endpoints, name: string): Json =>
      [definition.serviceAccount, { ...services.get(name)?.client.endpoint, methods: [] }] as Json;
    for (const [name, { client }] of this.services) {
      if (jsonEqual(grantIn(this, name), grantIn(earlier, name)))
        client.credentials.inherit(earlier.services.get(name)!.client.credentials);
    }
  }

  /** Answers a query from the cache, and subscribes the reader. `text` is the query as the module wrote it. */
  read({ http, optional = false }: HttpQuery, text: string, call: ReadingCall): HttpRead {
    const { endpoint, path, pod, maxAge = DEFAULT_MAX_AGE_SECONDS } = http;
    const { dependencies, redactor, terminating: cleanup = false } = call;
    const { client, responses, pods } = this.serviceFor(endpoint, "GET", pod);
    const described = describeExchange("GET", endpoint, path);
    const unknown = ({ reason, message: cause, signIn }: NotSynced, needsRetry = false): HttpRead => {
      const message = reason ? `cannot ${described}: ${cause}` : `waiting for ${described}`;
      const reply = reason && optional ? formatReply({ error: message }) : { reason, message, signIn };
      return { reply, sensitive: false, needsRetry, failed: true };
    };
    const asked = confine(http);
    if (typeof asked === "string") {
      if (optional) return unknown({ reason: "Unavailable", message: asked });
      throw new PluginError("scope", `cannot ${described}: ${asked}`);
    }
    const located = pod && pods!.locate(pod, dependencies);
    if (located && "message" in located) return unknown(located);
    const request = { ...asked, cleanup, podIdentity: located && `${located.uid} ${located.base}` };
    if (!this.unsettled.admit(dependencies.reader, text, responses.isAnswered(request))) {
      const cause = "leave the time and random values out of its path and headers";
      throw new PluginError(
        "plan",
        `each call asks for a different ${described}, and so never gets its answer; ${cause}`,
      );
    }
    const cached = responses.read(request, text, { maxAgeMs: maxAge * 1000, optional }, dependencies);
    if (!cached) {
      const message = `more paths are being read than the limit of ${HTTP_LIMITS.cachedPaths}`;
      return unknown({ reason: "Unavailable", message }, true);
    }
    const { answer } = cached;
    if (!answer) return unknown({ message: "" });
    if ("error" in answer)
      return unknown({ reason: "Unavailable", message: answer.error, signIn: answer.kind === "sign-in" });
    const { sensitive } = client.endpoint;
    if (sensitive) redactor.addBody(answer.body ?? answer.base64);
    const { status } = answer;
    return {
      reply: formatReply(answer),
      sensitive,
      needsRetry: false,
      status,
      failed: NO_ANSWER.includes(status),
    };
  }

  close(): void {
    for (const { client, pods } of this.services.values()) {
      client.close();
      pods?.close();
    }
  }

  private open(endpoint: Endpoint): Service {
    const { home, clock, transport, cache, checkRead, exchanged, problemChanged } = this.options;
    const { name: plugin, serviceAccount, reads } = this.definition;
    const allowLoopback = isLoopback(new URL(home.server));
    const pods = endpoint.pods && new Pods(endpoint.pods, { cache, reads, checkRead, allowLoopback });
    // As the plugin's account, so that a Plugin cannot borrow the host's access to any Secret.
    const impersonate = serviceAccount && userOf(serviceAccount);
    const client = new EndpointClient(endpoint, {
      transport,
      clock,
      pods,
      readSecret: (ref) => home.request({ method: "GET", resource: SECRETS, ...ref, impersonate }),
      accountToken: (audience) => mintToken(home, serviceAccount!, audience),
      exchanged: (trace) => exchanged({ plugin, ...trace }),
      changed: (moved) => {
        responses.credentialsChanged(moved);
        problemChanged();
      },
    });
    this.options.stopping.addEventListener("abort", () => client.close());
    const responses: ResponseCache = new ResponseCache(client, clock, problemChanged);
    return { client, responses, pods };
  }
}
