import { config, httpGet, list, type Plan } from "reconcilium/plugin";

// A plan may have no more. The rest follow once these are done.
const MOST_REQUESTS = 100;
const ADDRESS_TYPES = ["A", "AAAA", "CNAME"];

type Address = { type: string; value: string };
type DnsRecord = Address & { id: string; name: string; owner?: string };
type Request = NonNullable<Plan["requests"]>[number];

/** By host. One whose Ingress has no address just now is there too, so that it keeps its record. */
function wantedAddresses(): Map<string, Address | undefined> {
  const select = [".metadata.creationTimestamp", ".spec.rules[*].host", ".status.loadBalancer.ingress"];
  const ingresses = list("networking.k8s.io/v1", "Ingress", { select });
  // The oldest Ingress has a host, so that nobody can take over a name that is in use.
  ingresses.sort((a, b) => Date.parse(a.metadata.creationTimestamp!) - Date.parse(b.metadata.creationTimestamp!));
  const wanted = new Map<string, Address | undefined>();
  for (const { spec, status } of ingresses) {
    const { ip, hostname } = status?.loadBalancer?.ingress?.[0] ?? {};
    const value = ip || hostname;
    const address = value ? { type: !ip ? "CNAME" : ip.includes(":") ? "AAAA" : "A", value } : undefined;
    for (const { host = "" } of spec?.rules ?? []) {
      if (`.${host}`.endsWith(`.${config().zone}`) && !wanted.has(host)) wanted.set(host, address);
    }
  }
  return wanted;
}

/** Throws unless it has every page: with a part, it would take records for missing. */
function providerRecords(path: string): DnsRecord[] {
  const records: DnsRecord[] = [];
  for (let query: string | undefined = "?limit=100"; query !== undefined;) {
    const { status, body } = httpGet("dns", path + query, { maxAge: config().refreshSeconds });
    if (status !== 200) throw new Error(`the provider answered ${status} to GET ${path}`);
    const page: { records: DnsRecord[]; next?: string } = JSON.parse(body!);
    records.push(...page.records.filter(({ type }) => ADDRESS_TYPES.includes(type)));
    query = page.next ? `?limit=100&page=${encodeURIComponent(page.next)}` : undefined;
  }
  return records;
}

export function reconcile(): Plan {
  const { zone, owner, refreshSeconds } = config();
  const path = `/zones/${zone}/records`;
  const wanted = wantedAddresses();
  const records = providerRecords(path);
  const hostOf = ({ name }: DnsRecord): string => name.toLowerCase().replace(/\.$/, "");
  const ours = records.filter((record) => record.owner === owner);
  const taken = new Set(records.filter((record) => record.owner !== owner).map(hostOf));
  const kept = new Map(ours.filter((record) => wanted.has(hostOf(record))).map((record) => [hostOf(record), record]));

  const requests: Request[] = [];
  // With `repeatAfter`, a change is made again if someone undoes it before we have seen it.
  const send = (method: string, name: string, id?: string, content?: object): number =>
    requests.push({
      ...{ name, endpoint: "dns", method, independent: true, repeatAfter: refreshSeconds },
      path: id === undefined ? path : `${path}/${encodeURIComponent(id)}`,
      ...(content && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) }),
    });
  for (const [name, address] of wanted) {
    const record = kept.get(name);
    if (!address || (record?.type === address.type && record.value === address.value)) continue;
    if (record) send("PUT", name, record.id, { name, ...address, owner });
    else if (!taken.has(name)) send("POST", name, undefined, { name, ...address, owner });
  }
  for (const record of ours) if (kept.get(hostOf(record))?.id !== record.id) send("DELETE", `#${record.id}`, record.id);

  const refused = [...wanted.keys()].filter((name) => taken.has(name) && !kept.has(name));
  const message = `someone else has a record for ${refused.join(", ")}`;
  return {
    requests: requests.slice(0, MOST_REQUESTS),
    events: refused.length > 0 ? [{ type: "Warning", reason: "NameTaken", message }] : [],
    metrics: [{ name: "dns_changes_pending", value: requests.length, help: "Records that differ from the Ingresses." }],
  };
}
