// Which fields of a call's messages a Mask treats apart. Paths are dotted, and have no list positions.

// The host's own keys. A Secret whose value happens to be "name" must not garble them.
export const STRUCTURE = new Set(
  `apiVersion kind metadata name namespace namespaces uid resourceVersion generation creationTimestamp spec status data stringData
  labels annotations reconciler object config now items served resource namespaced cluster children patches target body
  events metrics value help errors type reason message deletes requests http endpoint method path pod headers body base64 oldObject userInfo`.split(
    /\s+/,
  ),
);
// What says which object is meant, and how to write it. The rest of a sensitive call's output is hidden.
export const IDENTITY = new RegExp(
  "^(apiVersion|kind|metadata\\.(name|namespace|uid|resourceVersion|generation|creationTimestamp" +
    "|ownerReferences\\.(apiVersion|kind|name|uid|controller|blockOwnerDeletion)))$",
);
export const PLAN_IDENTITY = new RegExp(
  "^(children\\.(object\\.(apiVersion|kind|metadata\\.(name|namespace))|cluster|namespaces|keep|createOnly|force|adopt|shared|onRemoval|recreate|generate\\..+\\.length)" +
    "|deletes\\.(target\\.\\w+|propagation|evict)|requests\\.(name|endpoint|method|pod\\.\\w+|independent|repeatAfter)" +
    "|object\\.(apiVersion|kind|metadata\\.(name|namespace))" +
    "|patches\\.(target\\.\\w+|type|subresource)|events\\.(type|reason)|metrics\\.name|executor\\.\\w+|requeueAfter|hold)$",
);
/** In an object or a plan. It says how the object fares, and a replayed plugin needs it to carry its conditions along. */
export const STATUS_STRUCTURE =
  /^status\.(.+\.)?(conditions\.(type|status|reason|lastTransitionTime)|observedGeneration)$/;
export const QUERY_IDENTITY =
  /^(apiVersion|kind|cluster|namespace|name|select|owned|optional|outcomes|random|function\.\w+|http\.(endpoint|maxAge|pod\.\w+))$/;
// The host logs names anyway, and a mask in one would tell the reader the very value that it hides.
export const NAMING =
  /^((items|object|children\.object|oldObject|(patches|deletes)\.target)\.)?(apiVersion|kind|(metadata\.)?(name|namespace))$|^children\.namespaces$/;

/** The path of a read from an outside service, or of a request to one. */
export const HTTP_PATH = /^(http|requests)\.path$/;
/** What a sensitive endpoint is sent, and what it answers. */
export const HTTP_CONTENT = /^(requests\.)?(body|base64|headers\.(?!content-type$).+)$/i;
