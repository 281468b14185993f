import ownership from "./promises/ownership.js";
import pruning from "./promises/pruning.js";
import quiet from "./promises/quiet.js";
import schemas from "./promises/schemas.js";
import { runOnRealCluster } from "./stage.js";

runOnRealCluster("children", [pruning, ownership, quiet, schemas]);
