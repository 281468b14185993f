import { Failure, messageOf } from "../../../base/errors.js";
import type { Cluster } from "../../../kube/cluster.js";
import { hasCode } from "../../../kube/errors.js";
import { RBAC_HINT } from "../../auth/accounts.js";
import type { ServiceAccount } from "../../model/plugin.js";
import type { Token } from "./shared-token.js";

const ACCOUNTS = { apiVersion: "v1", plural: "serviceaccounts" };
const REVIEWS = { apiVersion: "authentication.k8s.io/v1", plural: "tokenreviews" };
// The least that the API server allows.
const SECONDS = 600;

/**
 * Mints a token that is of no use against the cluster itself. It is done as the host: a plugin that writes RBAC could
 * pass on the right to mint, if its account had that.
 */
export async function mintToken(home: Cluster, account: ServiceAccount, audience: string): Promise<Token<string>> {
  const create = async <Status>(
    target: object & { resource: typeof ACCOUNTS },
    kind: string,
    spec: object,
  ): Promise<Status> => {
    const body = { apiVersion: REVIEWS.apiVersion, kind, spec };
    try {
      return (await home.request<{ status: Status }>({ method: "POST", ...target, body, isRead: true })).status;
    } catch (error) {
      const cause =
        messageOf(error) + (hasCode(error, 403) ? `; ${RBAC_HINT}, and with --host-account the host's` : "");
      throw new Failure(`cannot get a token of service account ${account.namespace}/${account.name}: ${cause}`);
    }
  };
  const target = { resource: ACCOUNTS, ...account, subresource: "token" };
  const wanted = { audiences: [audience], expirationSeconds: SECONDS };
  const { token } = await create<{ token: string }>(target, "TokenRequest", wanted);
  const isAccepted = async (audiences?: string[]): Promise<boolean | undefined> =>
    (await create<{ authenticated?: boolean }>({ resource: REVIEWS }, "TokenReview", { token, audiences }))
      .authenticated;
  // A review also says no where the server cannot look the account up, which would prove nothing of the audience.
  if (!(await isAccepted([audience])))
    throw new Failure(
      `the API server does not know its own token yet, so the audience "${audience}" cannot be checked`,
    );
  // Only the server knows its audiences. A review that names none asks about those.
  if (!(await isAccepted())) return { value: token, seconds: SECONDS };
  throw new Failure(
    `the API server accepts the audience "${audience}", so the service could act as the plugin; choose another`,
  );
}
