import { type Command, Option } from "commander";
import { Failure, InputError } from "../base/errors.js";
import { type ConnectionFlags, connectionFlags } from "./connection-flags.js";
import { label, registries, repeated, wholeNumber } from "./flags.js";

interface Flags extends ConnectionFlags {
  file: string[];
  namespace?: string;
  plainHttp?: string[];
  maxDeletions?: number;
  showSecrets?: boolean;
  output: "text" | "json";
}

export function register(program: Command): void {
  const command = program
    .command("diff")
    .description("show what `run` would write; exits 0 for nothing, 1 for something, 2 for an error")
    .requiredOption("-f, --file <FILE>", "the Plugin documents to preview (repeatable)", repeated);
  connectionFlags(command)
    .option("--namespace <NS>", "the host's namespace, for a host that runs with -f", label)
    .option("--plain-http <HOST[:PORT]>", "a registry that has no TLS (repeatable)", registries)
    .option("--max-deletions <N>", "the host's limit, for a Plugin that has none", wholeNumber(0, 2 ** 31 - 1))
    .option("--show-secrets", "print the values of Secrets, and what was made from them")
    .addOption(new Option("-o, --output <FORMAT>", "how to print it").choices(["text", "json"]).default("text"))
    .action(diff);
}

async function diff({ file, cluster, output, ...flags }: Flags): Promise<void> {
  const { runPreview } = await import("../admin/diff/diff.js");
  const { formatPreview, hasChanges } = await import("../admin/diff/text.js");
  const preview = await runPreview({ ...flags, files: file, clusters: cluster }, (line) => console.error(line)).catch(
    (error: unknown) => {
      // Exit 1 would say that there are changes.
      throw error instanceof Failure ? new InputError(error.message) : error;
    },
  );
  console.log(output === "json" ? JSON.stringify(preview, null, 2) : formatPreview(preview));
  process.exitCode = preview.errors.length > 0 ? 2 : Number(hasChanges(preview));
}
