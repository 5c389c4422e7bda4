// Bundles the exports of three-parts.js into the Python package, beside three.js's licence.
import { copyFileSync, readFileSync } from "node:fs";
import { buildSync } from "esbuild";

const vendor = "../src/monomocap/export/viewer/web/vendor";
const { version } = JSON.parse(readFileSync("node_modules/three/package.json"));

buildSync({
  entryPoints: ["three-parts.js"],
  outfile: `${vendor}/three.js`,
  bundle: true,
  minify: true,
  format: "esm",
  legalComments: "none",
  banner: { js: `/*! three.js ${version}\n\n${readFileSync("node_modules/three/LICENSE")}*/` },
});
copyFileSync("node_modules/three/LICENSE", `${vendor}/three.LICENSE`);
