// What two runs that should agree are compared by.
const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
const MARK = /^owner\.reconcilium\.dev\//;
const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g;

/** A MemoryApiServer lists every namespace. */
export async function listIn(cluster, query) {
  const objects = await cluster.list(query);
  return objects.filter(({ metadata }) => !query.namespace || metadata.namespace === query.namespace);
}

/** A mark gains its child's UID at the first write after the create, so that depends on the route taken. */
function termsOfMarks(annotations) {
  const terms = (text) =>
    JSON.stringify({
      ...JSON.parse(text),
      uid: undefined,
      key: undefined,
      earlier: undefined,
      clusterVersion: undefined,
    });
  const entries = Object.entries(annotations).map(([key, text]) => [key, MARK.test(key) ? terms(text) : text]);
  return Object.fromEntries(entries);
}

/** Objects by name, without versions or times. Each UID becomes its number in `uids`, in order of first sight. */
export function comparable(objects, uids = new Map()) {
  const numbered = (uid) => uids.get(uid) ?? uids.set(uid, `uid ${uids.size}`).get(uid);
  const keyOf = ({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`;
  const byManager = (a, b) => (a.manager + a.operation).localeCompare(b.manager + b.operation);
  const entries = objects
    .toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)))
    .map((object) => {
      const { resourceVersion: _, managedFields = [], ...metadata } = object.metadata;
      metadata.annotations &&= termsOfMarks(metadata.annotations);
      const managers = managedFields.map(({ time: _, ...entry }) => entry).sort(byManager);
      return [keyOf(object), { ...object, metadata, managers }];
    });
  return JSON.parse(JSON.stringify(Object.fromEntries(entries)).replace(UID, numbered).replace(TIME, "a time"));
}

export async function removeAll(cluster, query) {
  for (const object of await listIn(cluster, query)) {
    if (object.metadata.finalizers) await cluster.patch(object, { metadata: { finalizers: null } });
    if (!object.metadata.deletionTimestamp) await cluster.delete(object);
  }
}
