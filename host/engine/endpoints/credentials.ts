import { type Backoff, backoffMs } from "../../base/backoff.js";
import type { Cancel } from "../../base/clock.js";
import { Failure, messageOf } from "../../base/errors.js";
import { jsonEqual } from "../../base/json.js";
import { ApiError, hasCode } from "../../kube/errors.js";
import type { KubeObject } from "../../kube/objects.js";
import { RBAC_HINT } from "../auth/accounts.js";
import { formatTime } from "../model/format.js";
import { type Endpoint, NoAnswer, type SecretRef, secretsOf } from "../model/http.js";
import { type Contents, describeSecret, openSession, type Session, type SessionContext } from "./session.js";

const POLL: Backoff = { firstMs: 1_000, longestMs: 30_000 };

export interface CredentialsOptions extends SessionContext {
  readSecret(ref: SecretRef): Promise<KubeObject>;
  /** There is another session, or `problem` has changed. `moved`: so has the address. */
  changed(moved: boolean): void;
}

/**
 * Follows an endpoint's Secrets. They are polled, so that the plugin's account needs no more than `get` on them.
 *
 * It guarantees that a change is seen within half a minute, and that a Secret which is deleted or withdrawn stops
 * being used, but for cleanup: a namespace that is deleted takes its Secrets before its objects have been finalized.
 */
export class Credentials {
  /** What the operator must mend. */
  problem: string | undefined;
  private last: { contents: Contents; session: Session } | undefined;
  /** What the Secrets last held for the plugin's version before. */
  private inherited: Contents | undefined;
  private reading: Promise<void> | undefined;
  private failures = 0;
  private refusedAt = -Infinity;
  private cancelPoll: Cancel | undefined;
  private closed = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly options: CredentialsOptions,
  ) {
    // At once: by the time of the first exchange, which may be a cleanup, the Secret may have gone.
    void this.read();
  }

  get busy(): boolean {
    return this.reading !== undefined;
  }

  /** Rejects with NoAnswer. */
  async current(forCleanup = false): Promise<Session> {
    if (!this.last) await this.reading;
    if (this.last && (forCleanup || !this.problem)) return this.last.session;
    throw new NoAnswer("sign-in", this.problem!);
  }

  /** Call it when the service has refused this session. It says whether the Secrets now give another. */
  async hasReplaced(session: Session): Promise<boolean> {
    const now = this.options.clock.monotonic();
    if (now - this.refusedAt >= POLL.firstMs) {
      this.refusedAt = now;
      void this.read();
    }
    await this.reading;
    return this.last!.session !== session;
  }

  /** An upgrade may be what mends a cleanup. Call it at once, and only where the grant and the account are the same. */
  inherit(earlier: Credentials): void {
    this.inherited = earlier.last?.contents ?? earlier.inherited;
  }

  close(): void {
    this.closed = true;
    this.cancelPoll?.();
  }

  private read(): Promise<void> {
    this.cancelPoll?.();
    const before = { session: this.last?.session, problem: this.problem };
    return (this.reading ??= this.load().then((problem) => {
      this.reading = undefined;
      this.problem = problem;
      if (this.closed) return;
      this.failures = problem ? this.failures + 1 : 0;
      const delayMs = problem ? backoffMs(POLL, this.failures) : POLL.longestMs;
      if (secretsOf(this.endpoint).length > 0)
        this.cancelPoll = this.options.clock.after(delayMs, () => void this.read());
      const session = this.last?.session;
      if (problem !== before.problem || (before.session && session !== before.session))
        this.options.changed(session?.base?.href !== before.session?.base?.href);
    }));
  }

  /** Gives the problem, if there is one. */
  private async load(): Promise<string | undefined> {
    const { endpoint, options } = this;
    try {
      const entries = secretsOf(endpoint).map(async (ref) => [describeSecret(ref), await this.contentOf(ref)]);
      const contents = Object.fromEntries(await Promise.all(entries));
      const isSame = jsonEqual(contents, this.last?.contents);
      const session = isSame ? this.last!.session : await openSession(endpoint, contents, options);
      if (session.expiresAt <= options.clock.now())
        return `the certificate in ${describeSecret(endpoint.clientCertificateFrom!)} expired at ${formatTime(session.expiresAt)}`;
      this.last = { contents, session };
      return undefined;
    } catch (error) {
      const { cause } = error as Error;
      // An API server that is down has withdrawn nothing.
      const isOutage = cause instanceof ApiError && !hasCode(cause, 403, 404);
      if (isOutage && this.last) return this.problem;
      // Before there is a session, which only a cleanup may use.
      this.problem = messageOf(error);
      const { inherited: contents } = this;
      if (!this.last && contents) this.last = { contents, session: await openSession(endpoint, contents, options) };
      return this.problem;
    }
  }

  private async contentOf(ref: SecretRef): Promise<unknown> {
    try {
      return (await this.options.readSecret(ref)).data ?? {};
    } catch (cause) {
      const use = jsonEqual(ref, this.endpoint.headersFrom) ? "use the headers in" : "read";
      const hint = hasCode(cause, 403) ? `; ${RBAC_HINT}` : "";
      throw new Failure(`cannot ${use} ${describeSecret(ref)}: ${messageOf(cause)}${hint}`, { cause });
    }
  }
}
