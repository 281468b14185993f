// Reads what a plugin has waiting for approval from the host's record, and approves it.
import { type ConnectionOptions, Connections } from "../app/connections.js";
import { groupBy } from "../base/collections.js";
import { Failure } from "../base/errors.js";
import { member } from "../base/json.js";
import { printable, silentLogger } from "../base/log.js";
import { approvalsIn, APPROVE, PLUGINS } from "../catalog/spec.js";
import { holdStore, unapproved } from "../engine/gate/hold-record.js";
import type { Held } from "../engine/model/plugin.js";
import { RECORD_LABEL } from "../engine/state/inventory.js";
import {
  approvalOf,
  entriesOf,
  type Entry,
  headingOf,
  type HoldKind,
  OTHERS_HEADING,
} from "../inspector/hold-entries.js";
import { count, nameOf } from "../inspector/page/words.js";
import { hasCode } from "../kube/errors.js";

export interface ApproveOptions extends Pick<ConnectionOptions, "kubeconfig" | "context" | "namespace"> {
  /** The running version's deletes, even while an upgrade is held. */
  running?: boolean;
  /** Is shown all that the token stands for. */
  confirm(listing: Listing): Promise<boolean>;
}

/** What `-o json` prints. */
export interface Listing {
  plugin: string;
  reason: HoldKind;
  token: string;
  /** All that the token stands for. */
  held: Entry[];
  /** An upgrade's writes that need no approval, and how many more of them there are. */
  others: Entry[];
  unlisted: number;
  /** The other hold, if there are two. */
  alsoHeld?: number;
  /** Its host runs from a file, so there is no Plugin to annotate. */
  inFile: boolean;
}

const SIGNS: Record<string, string> = {
  delete: "- delete",
  evict: "- evict",
  release: "- release",
  fail: "! fail on",
  create: "+ create",
  request: "> send",
};

function linesOf({ action, target, request, details = [], owner }: Entry): string[] {
  const subject = target ? nameOf(target) : request;
  return [
    `${SIGNS[action] ?? `~ ${action}`} ${subject}${action === "fail" ? "" : `  (for ${owner})`}`,
    ...details.map((line) => `    ${line}`),
  ];
}

export function formatListing({ plugin, reason, held, others, unlisted, alsoHeld }: Listing): string {
  const blocks = [...groupBy(held, ({ why }) => why)].map(([why, entries]) => [
    headingOf(plugin, reason, why),
    ...entries.flatMap(linesOf),
  ]);
  if (others.length > 0)
    blocks.push([
      OTHERS_HEADING,
      ...others.flatMap(linesOf),
      ...(unlisted > 0 ? [`and make ${count(unlisted, "more write")}`] : []),
    ]);
  if (alsoHeld)
    blocks.push([`The running version has ${count(alsoHeld, "delete")} held too: add --running to see those.`]);
  return blocks.map((lines) => lines.map(printable).join("\n")).join("\n\n");
}

/** Says whether it has set the annotation. */
export async function approve(
  plugin: string,
  options: ApproveOptions,
): Promise<{ listing: Listing; approved: boolean }> {
  const connections = new Connections({ ...options, log: silentLogger });
  try {
    const { cluster: api, namespace: home } = await connections.home;
    const resource = await api.request({ method: "GET", resource: PLUGINS, name: plugin }).catch((error: unknown) => {
      // A host under -f needs neither the CRD nor rights to it.
      if (!hasCode(error, 404) && !(options.namespace && hasCode(error, 403))) throw error;
    });
    const shown = member(resource?.status, "held") as Held | undefined;
    const namespace = options.namespace ?? shown?.configMap?.split("/")[0] ?? home;
    const store = holdStore(plugin, { api, namespace, catalog: "" });
    await store.load();
    const inFile = !resource || (store.labels?.[RECORD_LABEL] ?? "cluster") !== "cluster";

    const approvals = inFile ? [] : approvalsIn(resource.metadata.annotations?.[APPROVE]);
    const { upgrade, deletes } = store.content;
    const running = unapproved(deletes, approvals);
    const isUpgrade = !options.running && unapproved(upgrade, approvals).length > 0;
    const hold = isUpgrade ? upgrade : deletes;
    if (!hold || (!isUpgrade && running.length === 0)) {
      if (shown && !approvals.includes(shown.token) && !options.running) {
        throw new Failure(
          `the Plugin's status shows a hold, but ${store.description} does not list it; the host's log says why`,
        );
      }
      const hint =
        resource || store.labels
          ? ""
          : `; there is no such Plugin, and no ${store.description} of a host under -f (--namespace names the host's)`;
      throw new Failure(`nothing of "${plugin}" waits for approval${hint}`);
    }

    const { token } = hold.tokens.at(-1)!;
    const listing: Listing = {
      plugin,
      reason: isUpgrade ? "UpgradeHeld" : "DeletionsHeld",
      token,
      held: entriesOf(isUpgrade ? hold.changes : running),
      others: isUpgrade ? entriesOf(upgrade!.others) : [],
      unlisted: isUpgrade ? upgrade!.unlisted : 0,
      alsoHeld: (isUpgrade && entriesOf(running).length) || undefined,
      inFile,
    };
    if (!(await options.confirm(listing)) || inFile) return { listing, approved: false };
    const annotations = { [APPROVE]: approvalOf(token, approvals, isUpgrade ? deletes : upgrade) };
    const body = { metadata: { uid: resource.metadata.uid, annotations } };
    await api.request({ method: "PATCH", patchType: "merge", resource: PLUGINS, name: plugin, body });
    return { listing, approved: true };
  } finally {
    await connections.close();
  }
}
