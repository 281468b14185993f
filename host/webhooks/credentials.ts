import { randomBytes, timingSafeEqual } from "node:crypto";
import { Failure, messageOf } from "../base/errors.js";
import { SECRETS } from "../kube/built-in-kinds.js";
import type { OwnerReference } from "../kube/objects.js";
import { type GivenCertificate, readCertDir } from "./cert-dir.js";
import { HOST_LABEL, pathOfRoute, type Route, secretName } from "./names.js";
import { isSynced, type Objects, type Stored, type Watch } from "./objects.js";
import type { WebhookContext, WebhookSettings } from "./options.js";
import {
  advanced,
  ageOf,
  allOf,
  begun,
  type Generation,
  type Generations,
  hasSameCertificate,
  isFor,
  replaced,
} from "./rotation.js";
import { contentOf, generationsIn } from "./secret.js";

const RENEW_AT_AGE = 2 / 3;
// The API server quotes a webhook's path whenever it cannot reach it, and the host does not learn of every such time.
const TOKEN_LIFE_MS = 24 * 3_600_000;
// Any user can hang up, and a new token makes the API server close the watches on converted kinds.
const LEAST_TOKEN_GAP_MS = 5 * 60_000;

const newToken = (): string => randomBytes(32).toString("hex");

export type KeyPair = { cert: string; key: string };

/**
 * The certificate that this replica serves, the CAs to register, and the tokens that it accepts.
 *
 * Replicas share them through one Secret. Any replica makes that where it is missing or useless, and asks for a new
 * token; only the leader rotates.
 */
export class ListenerCredentials {
  /** When this replica asks for a new token. The first time is its start: while it was down, errors showed the token. */
  tokenDueAt = 0;
  private shownAt = -Infinity;
  private generations: Generations | undefined;
  private readonly secret: Watch | undefined;
  private seen: { stored: Stored; generations: Generations | undefined } | undefined;
  /** What the folder holds, and the last that it held under the current CA. */
  private given: GivenCertificate | undefined;
  private trusted: GivenCertificate | undefined;
  private folderProblem: string | undefined;

  constructor(
    private readonly settings: WebhookSettings,
    private readonly context: WebhookContext,
    private readonly objects: Objects,
    /** The name or address that the API server calls. */
    private readonly host: string,
  ) {
    const { namespace, catalog } = context;
    this.secret = settings.ephemeral ? undefined : objects.watch(SECRETS, { namespace, name: secretName(catalog) });
  }

  get keyPair(): KeyPair | undefined {
    if (!this.generations) return undefined;
    const { cert, key } = this.generations.current;
    return cert && key ? { cert, key } : (this.trusted ?? this.given);
  }

  /** In base64. */
  get caBundle(): string | undefined {
    const authorities = new Set(allOf(this.generations!).map(({ ca }) => ca.trim()));
    authorities.delete("");
    // Sorted, so that serving the next certificate does not change it.
    return authorities.size > 0 ? Buffer.from(`${[...authorities].sort().join("\n")}\n`).toString("base64") : undefined;
  }

  get dueAt(): number | undefined {
    return this.generations?.dueAt;
  }

  pathFor(route: Route): string {
    return pathOfRoute(route, this.generations!.current.token);
  }

  /** `path` comes from `parseRoute`. */
  accepts(route: Route, path: string): boolean {
    const isIt = ({ token }: Generation): boolean =>
      timingSafeEqual(Buffer.from(pathOfRoute(route, token)), Buffer.from(path));
    return this.generations !== undefined && allOf(this.generations).some(isIt);
  }

  /** Says whether the files have changed. Bad files are an error at the start, and later leave the good ones in use. */
  async readFolder(): Promise<boolean> {
    const { certDir } = this.settings;
    if (!certDir) return false;
    const before = this.given;
    try {
      this.given = await readCertDir(certDir, this.host, this.now);
      this.folderProblem = undefined;
    } catch (error) {
      if (!before) throw error;
      if (messageOf(error) !== this.folderProblem)
        this.context.log.warn(`${messageOf(error)}; the last good certificate stays`);
      this.folderProblem = messageOf(error);
    }
    return before?.cert !== this.given?.cert || before?.ca !== this.given?.ca;
  }

  /** Takes in the Secret, and makes it where that is needed. */
  async load(ownerReferences: OwnerReference[] | undefined): Promise<void> {
    const known = this.generations;
    if (this.secret && !isSynced(this.secret)) return;
    const stored = this.secret ? this.storedGenerations() : known;
    if (stored) this.adopt(stored);
    if (stored && this.canServe(stored.current)) return;
    if (!stored && this.stored && !this.stored.object.metadata.labels?.[HOST_LABEL]) {
      // Such as the one that is mounted for --webhook-cert-dir, whose key a write would remove.
      const { namespace, name } = this.stored;
      throw new Failure(`the Secret ${namespace}/${name} was not made by a host; give it another name, or delete it`);
    }
    const fresh = await this.issue();
    this.tokenDueAt = this.now + TOKEN_LIFE_MS;
    if (stored) return this.store(replaced(stored, fresh, this.now));
    // Deleting the Secret asks for a rotation, and that too must fail no request.
    await this.store(known ? begun(known, fresh) : { current: fresh }, ownerReferences);
  }

  /** For the leader. `registered` says that every registration has the present `caBundle`. */
  async rotate(registered: boolean): Promise<void> {
    const { generations, given, now } = this;
    if (!generations) return;
    const { current, next } = generations;
    if (!given && !isFor(current.cert!, this.host)) return this.store(replaced(generations, await this.issue(), now));
    const isDue = given
      ? !allOf(generations).some(({ ca }) => ca === given.ca)
      : !next && ageOf(current.cert!, now) >= RENEW_AT_AGE;
    const after = isDue ? begun(generations, await this.issue()) : advanced(generations, now, registered);
    if (after !== generations) await this.store(after);
  }

  tokenWasShown(): void {
    if (this.shownAt < this.now) this.shownAt = Math.max(this.now, this.shownAt + LEAST_TOKEN_GAP_MS);
    this.tokenDueAt = Math.min(this.tokenDueAt, this.shownAt);
  }

  /** Begins a token's rotation, where one is due and no other is under way. */
  async renewToken(): Promise<void> {
    const { generations, now } = this;
    if (!generations || now < this.tokenDueAt || allOf(generations).length > 1) return;
    await this.store(begun(generations, { ...generations.current, token: newToken() }));
    this.tokenDueAt = now + TOKEN_LIFE_MS;
  }

  private get now(): number {
    return this.context.cluster.clock.now();
  }

  private get stored(): Stored | undefined {
    return this.secret?.informer.get(this.context.namespace, secretName(this.context.catalog));
  }

  private storedGenerations(): Generations | undefined {
    const { stored } = this;
    if (stored !== this.seen?.stored) this.seen = stored && { stored, generations: generationsIn(stored.object) };
    return this.seen?.generations;
  }

  private canServe({ cert }: Generation): boolean {
    return cert ? ageOf(cert, this.now) < 1 : this.given !== undefined;
  }

  private adopt(generations: Generations): void {
    this.generations = generations;
    if (this.given?.ca === generations.current.ca) this.trusted = this.given;
  }

  private async issue(): Promise<Generation> {
    const token = newToken();
    if (this.given) return { ca: this.given.ca, token };
    const { issueCertificate } = await import("./certificates.js");
    return { ...(await issueCertificate(this.host, this.now)), token };
  }

  private async store(generations: Generations, ownerReferences?: OwnerReference[]): Promise<void> {
    const { namespace, catalog, log } = this.context;
    const { stored, generations: before } = this;
    const { annotations, data } = contentOf(generations, stored ? null : undefined);
    if (stored) await this.objects.patch(SECRETS, stored, { metadata: { annotations }, data });
    else if (this.secret) {
      const labels = { [HOST_LABEL]: namespace };
      const metadata = { namespace, name: secretName(catalog), labels, annotations, ownerReferences };
      await this.objects.create(SECRETS, { metadata, data });
    }
    this.adopt(generations);
    const { current, next } = generations;
    const what = (one: Generation): string => (hasSameCertificate(one, current) ? "token" : "certificate");
    if (next && next !== before?.next) log.info(`rotating the webhooks' ${what(next)}`);
    else if (before && current !== before.current) log.info(`the webhooks have a new ${what(before.current)}`);
  }
}
