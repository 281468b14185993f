import fs from "node:fs";
import path from "node:path";

export const NOTICE_SEPARATOR = `\n${"-".repeat(80)}\n`;

/** The name, version, licence and any NOTICE of the package in each folder. */
export function noticesOf(folders) {
  const texts = [...new Set(folders)].sort().map((folder) => {
    const read = (file) => fs.readFileSync(path.join(folder, file), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const files = fs.readdirSync(folder).filter((entry) => /^(licen[cs]e|notice)/i.test(entry));
    return `${name} ${version} (${license})\n\n${files.map(read).join("\n")}`;
  });
  return texts.join(NOTICE_SEPARATOR);
}
