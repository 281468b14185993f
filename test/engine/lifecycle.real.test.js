import endings from "./promises/endings.js";
import patches from "./promises/patches.js";
import races from "./promises/races.js";
import rights from "./promises/rights.js";
import { runOnRealCluster } from "./stage.js";

runOnRealCluster("life cycle", [patches, rights, races, endings], { controllerManager: true, users: { narrow: [] } });
