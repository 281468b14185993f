import fs from "node:fs";
import path from "node:path";
import ts from "typescript";

/** What tsc says of a plugin's folder. */
export function typeErrors(dir) {
  const json = JSON.parse(fs.readFileSync(path.join(dir, "tsconfig.json")));
  // Our own declarations are checked too.
  const config = ts.parseJsonConfigFileContent(json, ts.sys, dir, { skipLibCheck: false, skipDefaultLibCheck: true });
  return [...config.errors, ...ts.getPreEmitDiagnostics(ts.createProgram(config.fileNames, config.options))]
    .filter(({ file }) => !file?.fileName.includes("node_modules"))
    .map(
      ({ file, messageText }) =>
        `${path.basename(file?.fileName ?? "")}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
}
