// The Node that the container image ships, as conda-forge builds it, and the settings that the image gives it.
import fs from "node:fs";
import { installed } from "../test/support/programs.js";

const dockerfile = fs.readFileSync(new URL("../deploy/Dockerfile", import.meta.url), "utf8");
const [, major] = /\bnode:(\d+)/.exec(dockerfile);

export const imageNodeArgs = JSON.parse(/^ENTRYPOINT (.*)/m.exec(dockerfile)[1]).slice(1, -1);
export const imageEnv = Object.fromEntries(
  /^ENV (.*)/m
    .exec(dockerfile)[1]
    .split(" ")
    .map((pair) => pair.split("=")),
);

/** Gives the program's path. */
export const imageNode = () => installed("node", { conda: `nodejs=${major}` });
