import { jsonEqual, type JsonObject } from "../base/json.js";
import type { ListenerCredentials } from "./credentials.js";
import { parseRoute, type Route } from "./names.js";
import type { WebhookSettings } from "./options.js";

export type ClientConfig = JsonObject & {
  url?: string;
  service?: { namespace: string; name: string; port: number; path?: string };
  caBundle?: string;
};

/** Where the API server finds the listener. */
export type Address = Pick<WebhookSettings, "service" | "url">;

/** The name or IP address that a certificate must be for. */
export function hostOf({ service, url }: Address): string {
  return service ? `${service.name}.${service.namespace}.svc` : new URL(url!).hostname.replace(/^\[|\]$/g, "");
}

/** The route that a registration names, whichever host it is for. */
export function routeIn(config: ClientConfig | undefined): ReturnType<typeof parseRoute> {
  return parseRoute(config?.url ?? config?.service?.path ?? "");
}

/** Writes and recognises the `clientConfig` of this host's registrations. */
export class ClientConfigs {
  constructor(
    private readonly address: Address,
    private readonly credentials: ListenerCredentials,
  ) {}

  for(route: Route): ClientConfig {
    return { ...this.at(this.credentials.pathFor(route)), caBundle: this.credentials.caBundle };
  }

  /** Whether it reaches this host. It may be a step of a rotation behind. */
  reaches(config: ClientConfig | undefined): boolean {
    const found = routeIn(config);
    return found !== undefined && this.credentials.accepts(found.route, found.path) && this.hasOurAddress(config);
  }

  /** Whether it leads to this host's listener, with whichever token. */
  hasOurAddress(config: ClientConfig | undefined): boolean {
    const found = routeIn(config);
    return found !== undefined && jsonEqual({ ...config, caBundle: undefined }, this.at(found.path));
  }

  private at(path: string): ClientConfig {
    const { service, url } = this.address;
    return service
      ? { service: { ...service, port: service.port ?? 443, path } }
      : { url: url!.replace(/\/+$/, "") + path };
  }
}
