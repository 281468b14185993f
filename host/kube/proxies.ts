import { BlockList, isIP } from "node:net";
import { InputError } from "../base/errors.js";

export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}

/** The proxy that kubectl would use: the kubeconfig's `proxy-url`, or else the environment's. */
export function proxyFor(server: URL, configured: string | undefined, env: NodeJS.ProcessEnv): URL | undefined {
  if (configured) return parseProxy(configured, "proxy-url");
  const variable = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = env[variable] || env[variable.toLowerCase()];
  if (!proxy) return undefined;
  const host = server.hostname.replace(/^\[|\]$/g, "");
  const port = server.port || (server.protocol === "https:" ? "443" : "80");
  const exemptions = `127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ""}`.toLowerCase().split(",");
  if (host === "localhost" || exemptions.some((entry) => exempts(entry.trim(), host, port))) return undefined;
  return parseProxy(proxy.includes("://") ? proxy : `http://${proxy}`, variable);
}

function parseProxy(text: string, source: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && ["http:", "https:", "socks5:"].includes(url.protocol)) return url;
  // The text is not quoted: it may hold a password.
  throw new InputError(`${source} must be an http, https or socks5 URL`);
}

function exempts(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInSubnet(host, network, Number(bits));
  const [, name = entry, onlyPort = port] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (name === "" || onlyPort !== port) return false;
  if (isIP(name) || isIP(host)) return isInSubnet(host, name);
  // A leading dot, or star and dot, means the subdomains alone.
  return /^\*?\./.test(name) ? host.endsWith(name.replace("*", "")) : host === name || host.endsWith(`.${name}`);
}

function isInSubnet(address: string, network: string, bits?: number): boolean {
  const version = isIP(network);
  const [family, width] = version === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  if (version === 0 || isIP(address) !== version || (bits ?? 0) > width) return false;
  const subnet = new BlockList();
  subnet.addSubnet(network, bits ?? width, family);
  return subnet.check(address, family);
}
