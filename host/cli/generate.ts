import type { Command } from "commander";
import type { KindSchema } from "../author/generate/schemas.js";
import { InputError } from "../base/errors.js";
import { printable } from "../base/log.js";

interface Options {
  kind?: string[];
  output?: string;
  language?: string;
  compact?: boolean;
  kubeconfig?: string;
  context?: string;
}

export function register(program: Command): void {
  program
    .command("generate")
    .description("write types for kinds, from CRD files or a cluster")
    .argument("[files...]", "CRDs or OpenAPI v3 documents; with none, the cluster is asked")
    .option(
      "--kind <kind>",
      "such as apps/v1/Deployment; may be repeated (default: every CRD's stored version)",
      (kind: string, earlier: string[] = []) => [...earlier, kind],
    )
    .option("-o, --output <file>", "where to write (default: standard output)")
    .option(
      "--language <name>",
      "assemblyscript or typescript (default: that of the plugin around the output, or here)",
    )
    .option("--compact", "write one line for each field, and no descriptions")
    .option("--kubeconfig <path>", "the cluster's kubeconfig")
    .option("--context <name>", "the context in it")
    .action(async (files: string[], options: Options) => {
      const { writeOutput } = await import("../base/files.js");
      const source = (await generatorFor(options))(await findSchemas(files, options), options);
      if (options.output) await writeOutput(options.output, source);
      else process.stdout.write(source);
    });
}

async function generatorFor({ language, output }: Options): Promise<(kinds: KindSchema[], options: Options) => string> {
  const { languageAround, languageNamed } = await import("../author/build/language.js");
  language = languageNamed(language) ?? ((output && (await languageAround(output))) || (await languageAround(".")));
  if (language === "go")
    throw new InputError("there is no generator for Go: declare structs with the fields that you use");
  if (language === "typescript") return (await import("../author/generate/typescript.js")).generateTypes;
  return (await import("../author/generate/generate.js")).generateViews;
}

async function findSchemas(files: string[], { kind = [], kubeconfig, context }: Options): Promise<KindSchema[]> {
  const { schemasInCluster, schemasInFiles } = await import("../author/generate/schemas.js");
  if (files.length > 0) {
    if (kubeconfig ?? context) throw new InputError("give either files or a cluster, not both");
    return schemasInFiles(files, kind, (line) => console.error(printable(line)));
  }
  if (kind.length === 0) throw new InputError("name CRD files, or a cluster's kind as in --kind apps/v1/Deployment");
  const { connect } = await import("../kube/kubeconfig.js");
  const { transport } = await connect({ kubeconfig, context });
  return schemasInCluster(transport, kind).finally(() => transport.close());
}
