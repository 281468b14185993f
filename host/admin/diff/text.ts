// A preview as `diff` prints it.
import { printable } from "../../base/log.js";
import { count, nameOf } from "../../inspector/page/words.js";
import { formatChange } from "../../inspector/recorder/changes.js";
import { sentLines, writeLines } from "./format.js";
import type { Finding, Hold, Preview, PreviewWrite, Remark } from "./preview.js";

const FINDING_VERBS = { denied: "x deny", changed: "~ mutate", warned: "? warn of" };

function originOf({ plugin, owner, unchecked }: Pick<PreviewWrite, "plugin" | "owner" | "unchecked">): string {
  const caveat = unchecked ? "; not checked, since its Namespace or CRD comes first" : "";
  return `  (${plugin}${owner ? `, for ${nameOf(owner)}` : ""}${caveat})`;
}

function findingLines({ plugin, hook, object, verdict, message, warnings, changes }: Finding): string[] {
  const details = [
    ...(message ? [message] : []),
    ...warnings.map((it) => `warning: ${it}`),
    ...changes.map(formatChange),
  ];
  const headline = `${FINDING_VERBS[verdict]} ${nameOf(object)}  (${plugin}, hook ${hook}, if it were written now)`;
  return [headline, ...details.map((line) => `    ${line}`)];
}

function remarkLine(prefix: string, { plugin, object, message }: Remark): string {
  return `${prefix} ${plugin}${object ? `, ${nameOf(object)}` : ""}: ${message}`;
}

function holdLines({ plugin, limit, deletions, token }: Hold): string[] {
  const overLimit = deletions > (limit ?? Infinity) ? `, and its limit is ${limit}` : "";
  const reason =
    deletions > 0 ? `it would delete ${count(deletions, "object")}${overLimit}` : "its changes need approval";
  return [
    `${plugin} would be held: ${reason}.`,
    `    To approve that beforehand, annotate the Plugin with reconcilium.dev/approve=${token}`,
  ];
}

export function hasChanges({ writes, requests, admission }: Preview): boolean {
  return writes.length + requests.length + admission.length > 0;
}

function summaryOf(preview: Preview): string {
  const { objects, checked, totals, writes, requests, admission, errors } = preview;
  const found = (verdict: Finding["verdict"], outcome: string): string | false => {
    const { length } = admission.filter((finding) => finding.verdict === verdict);
    return length > 0 && `admission would ${outcome} ${length}`;
  };
  const parts = [
    writes.length > 0 && `${totals.delete} to delete, ${totals.create} to create, ${totals.change} to change`,
    requests.length > 0 && `${count(requests.length, "request")} to send`,
    found("denied", "deny"),
    found("changed", "change"),
    found("warned", "warn of"),
    !hasChanges(preview) && "no changes",
    errors.length > 0 && `${count(errors.length, "error")}, so this may not be all`,
  ];
  const shown = checked === undefined ? "" : `, ${checked.toLocaleString("en")} shown to hooks`;
  return `${count(objects, "object")} planned${shown}: ${parts.filter(Boolean).join("; ")}`;
}

export function formatPreview(preview: Preview): string {
  const { writes, requests, admission, warnings, errors, held } = preview;
  const blocks = [
    ...writes.map((write) => writeLines(write, originOf(write))),
    ...requests.map((request) => sentLines({ request }, originOf(request))),
    ...admission.map(findingLines),
    warnings.map((warning) => remarkLine("warning:", warning)),
    errors.map((error) => remarkLine("!", error)),
    ...held.map(holdLines),
    [summaryOf(preview)],
  ];
  return blocks.flatMap((lines) => (lines.length > 0 ? lines.map(printable).join("\n") : [])).join("\n\n");
}
