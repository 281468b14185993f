import allocators from "./plans/allocators.js";
import children from "./plans/children.js";
import crds from "./plans/crds.js";
import deletes from "./plans/deletes.js";
import endpoints from "./plans/endpoints.js";
import subresources from "./plans/subresources.js";
import { runOnRealCluster } from "./setup.js";

runOnRealCluster("what a plan can do", [deletes, subresources, children, crds, endpoints, allocators]);
