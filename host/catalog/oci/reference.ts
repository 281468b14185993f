import { InputError } from "../../base/errors.js";
import { canonicalHost, DOCKER_HUB } from "../../kube/registry-login.js";
import { DIGEST } from "../digest.js";

export interface Reference {
  /** The host, with its port if it has one. */
  registry: string;
  repository: string;
  tag?: string;
  /** The manifest's. Where there is one, it decides, and the tag is only a label. */
  digest?: string;
}

const HOST = /^(?:[a-zA-Z0-9][-a-zA-Z0-9.]*|\[[0-9a-fA-F:]+\])(?::\d{1,5})?$/;
const COMPONENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;

/** Unlike Docker, it never guesses the registry: a short name could be anybody's. */
export function parseReference(text: string): Reference {
  const refuse = (problem: string): never => {
    throw new InputError(`expected a reference of the form HOST/NAME[:TAG][@sha256:DIGEST]: ${problem}`);
  };
  const parts = /^([^/]+)\/([^:@]+)(?::([^@]*))?(?:@(.*))?$/.exec(text.replace(/^oci:\/\//, ""));
  const [, host = "", path = "", tag, digest] = parts ?? [];
  if (!HOST.test(host) || !/[.:]|^localhost$/.test(host) || !URL.canParse(`https://${host}`)) {
    refuse("it must start with a registry's host");
  }
  if (path.length > 255 || !path.split("/").every((component) => COMPONENT.test(component))) {
    refuse("a name has lower-case letters and digits, with . _ - or / between them");
  }
  if (tag !== undefined && !/^\w[-\w.]{0,127}$/.test(tag)) refuse("a tag has up to 128 letters, digits, _ . and -");
  if (digest !== undefined && !DIGEST.test(digest)) refuse("a digest is sha256: and 64 lower-case hexadecimal digits");
  const registry = canonicalHost(host);
  const repository = registry === DOCKER_HUB && !path.includes("/") ? `library/${path}` : path;
  return { registry, repository, tag: tag ?? (digest ? undefined : "latest"), digest };
}

export function formatReference({ registry, repository, tag, digest }: Reference): string {
  return `${registry}/${repository}${tag ? `:${tag}` : ""}${digest ? `@${digest}` : ""}`;
}
