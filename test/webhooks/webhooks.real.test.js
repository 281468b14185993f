import { test as admission } from "./admission.js";
import { test as certificates } from "./certificates.js";
import { test as conversion } from "./conversion.js";
import { test as replicas } from "./replicas.js";
import { test as restarts } from "./restarts.js";
import { cluster } from "./setup.js";
import { test as writes } from "./writes.js";

replicas.after(() => cluster.stop());
for (const test of [admission, writes, conversion, certificates, restarts, replicas]) test.run();
