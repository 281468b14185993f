// Compares the table in docs/limits.md with the limits in the code.
import { HTTP_LIMITS } from "#host/engine/model/http.js";
import { PLAN_LIMITS } from "#host/engine/model/parse.js";
import { formatBytes, LIMITS } from "#host/sandbox/limits.js";

/** Each limit's row, by its first two cells. What follows a semicolon there is a remark, and is left out here. */
const ROWS = {
  readsPerCall: "A call: Reads",
  readBytesPerCall: "A call: Queries and replies together",
  answeringMsPerCall: "A call: The host's time in answering them",
  logsPerCall: "A call: Log lines",
  logBytes: "A call: One log line",
  newKeys: "A call: New keys",
  queryBytes: "A query: Size",
  paths: "A query: Paths in `where`, in `select`, and in a child's `createOnlyPaths`",
  randomBytes: "A query: Random bytes",
  planBytes: "A plan: Size",
  depth: "A plan: Depth",
  children: "A plan: Children",
  copiedBytes: "A plan: The objects that `namespaces` stands for, together",
  patches: "A plan: Patches",
  deletes: "A plan: Deletes",
  requests: "A plan: Requests",
  requestCharacters: "A plan: Characters in a request's body",
  generatedKeys: "A plan: Generated keys in a Secret",
  generatedLength: "A plan: Characters in a generated value",
  pathCharacters: "An endpoint: Characters in a path",
  headers: "An endpoint: Headers",
  headerCharacters: "An endpoint: Characters in a header",
  responseBytes: "An endpoint: A response",
  outcomeBytes: "An endpoint: A response's body in an outcome",
  seconds: "An endpoint: Seconds for an exchange",
  redirects: "An endpoint: Redirects",
  perSecond: "An endpoint: Exchanges a second",
  retryAfterSeconds: "An endpoint: Seconds that it may ask the host to wait",
  cachedPaths: "An endpoint: Paths being read",
  cachedBytes: "An endpoint: Their responses together",
  events: "A plan: Events",
  errors: "A plan: Errors",
  gauges: "A plan: Gauges",
  gaugeLabels: "A plan: A gauge's labels",
  gaugeCharacters: "A plan: Characters in a gauge's labels and help",
  pluginGauges: "A plugin: Gauges on one replica",
  moduleBytes: "A module: Size",
  sourceMapBytes: "A module: Source map",
  sections: "A module: Sections",
  exports: "A module: Exports",
  functions: "A module: Functions",
  globals: "A module: Globals",
  tableEntries: "A module: Table entries",
  moduleComplexity: "A module: Locals times branches, over all functions",
  functionBytes: "One function: Code",
  signatureValues: "One function: Parameters and results",
  functionLocals: "One function: Locals",
  nesting: "One function: Nested blocks",
  functionComplexity: "One function: Locals times branches",
  functionBulkOperations: "One function: Bulk memory operations",
  functionQueryBytes: "A host function: Query",
  functionResultBytes: "A host function: Result, with YAML's aliases expanded",
  patternBytes: "A host function: A pattern",
  patternGroups: "A host function: A pattern's groups",
  patternInstructions: "A host function: A pattern's compiled instructions",
  scheduleBytes: "A host function: A schedule",
  yamlBytes: "A host function: YAML text",
  yamlTokens: "A host function: YAML tokens",
  yamlDepth: "A host function: YAML depth",
  certificateBytes: "A host function: One certificate, request or key, as DER",
  certificateNames: "A host function: Entries in each list of a new certificate",
};

function rowsOf(page) {
  const rows = new Map();
  let group;
  for (const line of page.split("\n").filter((text) => text.startsWith("|"))) {
    const [, of, what, limit] = line.split("|").map((cell) => cell.trim());
    group = of || group;
    rows.set(`${group}: ${what.split(";")[0]}`, limit);
  }
  return rows;
}

/** A sentence for each limit that the page lacks or gets wrong. */
export function misstatedLimits(page) {
  const rows = rowsOf(page);
  return Object.entries({ ...LIMITS, ...PLAN_LIMITS, ...HTTP_LIMITS }).flatMap(([name, limit]) => {
    if (!ROWS[name]) return `${name} needs an entry in test/cli/limits-table.js`;
    const stated = rows.get(ROWS[name]);
    if (!stated) return `${name} has no row "${ROWS[name]}"`;
    const forms = [limit.toLocaleString("en")];
    if (name.includes("Bytes")) forms.push(formatBytes(limit));
    if (name.includes("Ms")) forms[0] = `${limit / 1000} s`;
    return forms.includes(stated) ? [] : `${name} is ${forms.at(-1)}, but its row says ${stated}`;
  });
}
