// The whole library takes most of a second to import, nearly all of it for typed API classes that are of no use here.
export { KubeConfig } from "@kubernetes/client-node/dist/config.js";
export { newClusters, newUsers } from "@kubernetes/client-node/dist/config_types.js";
