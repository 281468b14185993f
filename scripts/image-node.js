// The Node that the container image ships, as conda-forge builds it.
import fs from "node:fs";
import { installed } from "../test/support/programs.js";

const dockerfile = fs.readFileSync(new URL("../deploy/Dockerfile", import.meta.url), "utf8");
const [, major] = /\bnode:(\d+)/.exec(dockerfile);

/** Gives the program's path. */
export const imageNode = () => installed("node", { conda: `nodejs=${major}` });
