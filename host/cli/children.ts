import { type Command, Option } from "commander";
import type { ChildRow } from "../admin/children/format.js";
import { Failure } from "../base/errors.js";
import { printable } from "../base/log.js";
import { ask } from "./ask.js";
import { type ConnectionFlags, connectionFlags } from "./connection-flags.js";
import { label, registries, repeated } from "./flags.js";

interface Flags extends ConnectionFlags {
  file?: string[];
  namespace?: string;
  plainHttp?: string[];
  assumeRemoved?: boolean;
  orphaned?: boolean;
  release?: boolean;
  delete?: boolean;
  yes?: boolean;
  output: "text" | "json";
}

export function register(program: Command): void {
  const command = program
    .command("children")
    .description("list a plugin's children, and release or delete its orphans")
    .argument("<PLUGIN>", "the Plugin's name; it need not exist any more")
    .option("--orphaned", "list only the orphans")
    .option("--release", "take the plugin's marks off the orphans, and leave them otherwise as they are")
    .addOption(new Option("--delete", "delete the orphans").conflicts("release"))
    .option("-y, --yes", "do not ask first")
    .option("-f, --file <FILE>", "the files that the host runs, if it runs with -f (repeatable)", repeated)
    .option("--assume-removed", "no host runs this plugin any more, so all its children are orphans");
  connectionFlags(command)
    .option("--namespace <NS>", "where the host keeps its records (default: default)", label)
    .option("--plain-http <HOST[:PORT]>", "a registry that has no TLS (repeatable)", registries)
    .addOption(new Option("-o, --output <FORMAT>", "how to print them").choices(["text", "json"]).default("text"))
    .action(children);
}

async function children(plugin: string, { file, cluster, orphaned, yes, output, ...flags }: Flags): Promise<void> {
  const { childrenOf } = await import("../admin/children/children.js");
  const { formatChildren, sortedRows } = await import("../admin/children/format.js");
  const { count } = await import("../inspector/page/words.js");
  const action = flags.delete ? "delete" : flags.release ? "release" : undefined;
  const confirm = (rows: ChildRow[], objects: number): Promise<boolean> =>
    ask(`${formatChildren(rows)}\n\n${action === "delete" ? "Delete" : "Release"} ${count(objects, "object")}?`);
  const report = await childrenOf(plugin, {
    ...flags,
    files: file,
    clusters: cluster,
    action,
    confirm: yes ? undefined : confirm,
    note: (text) => console.error(`note: ${printable(text)}`),
  });
  const rows = report.children.filter(({ state }) => !orphaned || state === "Orphaned");
  if (output === "json") console.log(JSON.stringify(sortedRows(rows), null, 2));
  else if (rows.length > 0) console.log(formatChildren(rows));
  else if (report.errors.length === 0) console.error(orphaned || action ? "No orphans." : "No children.");
  if (report.errors.length > 0) throw new Failure(report.errors.join("\n"));
  if (rows.some(({ result }) => result === "failed")) process.exitCode = 1;
}
