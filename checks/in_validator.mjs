// Khronos's validator must find no error or warning in the scene.glb of the folder given.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import validator from "gltf-validator";

const bytes = new Uint8Array(readFileSync(join(process.argv[2], "scene.glb")));
const { issues } = await validator.validateBytes(bytes);
const failed = issues.numErrors + issues.numWarnings > 0;
console.log(`${failed ? "FAIL" : "ok  "} gltf-validator: ${issues.numErrors} errors, ${issues.numWarnings} warnings`);
for (const { code, pointer, severity } of issues.messages) if (severity < 2) console.log(`     ${code} ${pointer ?? ""}`);
process.exit(failed ? 1 : 0);
