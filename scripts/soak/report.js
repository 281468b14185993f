const MiB = 2 ** 20;

// What may be gained without being a leak: compiled code, and a connection pool that fills up.
const GAUGES = [
  { key: "heapBytes", name: "heap", allowance: 4 * MiB, show: (bytes) => `${(bytes / MiB).toFixed(1)} MiB` },
  { key: "sockets", name: "sockets", allowance: 64, show: String },
  { key: "watches", name: "watches", allowance: 0, show: String },
];

const FINDINGS = {
  lost: "lost changes",
  lostData: "lost data",
  wronglyDeleted: "wrong deletes",
  leaked: "leaked children",
  unreported: "unreported leftovers",
  hostFailures: "host failures",
};

export function emptyReport(seed) {
  const findings = Object.fromEntries(Object.keys(FINDINGS).map((key) => [key, new Set()]));
  return { seed, rounds: 0, changes: 0, deletes: 0, faults: {}, samples: [], ...findings };
}

/** The medians of the first and last third of the samples, which are all of the host's last process. */
function trend(samples, key) {
  const third = Math.ceil(samples.length / 3);
  const median = (part) => part.map((sample) => sample[key]).sort((a, b) => a - b)[Math.floor(third / 2)] ?? 0;
  return [median(samples.slice(0, third)), median(samples.slice(-third))];
}

export function problemsIn(report) {
  const found = Object.entries(FINDINGS).flatMap(([key, name]) => [...report[key]].map((it) => `${name}: ${it}`));
  const grown = GAUGES.flatMap(({ key, name, allowance, show }) => {
    const [early, late] = trend(report.samples, key);
    return late - early > allowance ? [`${name} grew from ${show(early)} to ${show(late)}`] : [];
  });
  return [...found, ...grown];
}

export function formatReport(report) {
  const { seed, rounds, changes, deletes, faults, samples } = report;
  const struck = Object.entries(faults).map(([name, count]) => `${name} ${count}`);
  const problems = problemsIn(report);
  return [
    `seed ${seed}: ${rounds} rounds, ${changes} changes, ${deletes} deletes by the host`,
    `faults: ${struck.sort().join(", ")}`,
    ...Object.entries(FINDINGS).map(([key, name]) => `${name}: ${report[key].size}`),
    ...GAUGES.map(({ key, name, show }) => {
      return `${name}: ${trend(samples, key).map(show).join(" -> ")} over ${samples.length} rounds of one process`;
    }),
    ...(report.readiness ? [`/readyz at the first problem:\n${report.readiness}`] : []),
    problems.length > 0 ? `FAILED\n  ${problems.join("\n  ")}` : "passed",
  ].join("\n");
}
