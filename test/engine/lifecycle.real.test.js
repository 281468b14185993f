import deletion from "./guarantees/deletion.js";
import evidence from "./guarantees/evidence.js";
import omissions from "./guarantees/omissions.js";
import patches from "./guarantees/patches.js";
import races from "./guarantees/races.js";
import recovery from "./guarantees/recovery.js";
import released from "./guarantees/released.js";
import permissions from "./guarantees/permissions.js";
import { runOnRealCluster } from "./setup.js";

runOnRealCluster("life cycle", [patches, permissions, races, evidence, recovery, released, omissions, deletion], {
  controllerManager: true,
  users: { narrow: [] },
});
