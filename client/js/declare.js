// Type-checks everzone.js, and writes everzone.d.ts from it. With --check it writes nothing, and
// fails if that file is out of date.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const target = join(here, "everzone.d.ts");
const tsc = (...args) => execFileSync("tsc", args, { cwd: here, stdio: "inherit" });

function declarations() {
  const folder = mkdtempSync(join(tmpdir(), "everzone-types-"));
  try {
    tsc("--project", ".", "--outDir", folder);
    // tsc honours `stripInternal` only in TypeScript sources.
    const internalMember = /^ *\/\*\*(?:(?!\*\/)[^])*@internal[^]*?\*\/\n.*\n/gm;
    const internalClass = /^(?:\/\*\*(?:(?!\*\/)[^])*\*\/\n)?declare class [^]*?^}\n/gm;
    const all = readFileSync(join(folder, "everzone.d.ts"), "utf8");
    const shown = all.replace(internalMember, "").replace(internalClass, "");
    return `// Made from everzone.js by \`npm run types\`. Do not edit.\n${shown}`;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

try {
  const fresh = declarations();
  if (!process.argv.includes("--check")) writeFileSync(target, fresh);
  if (readFileSync(target, "utf8") !== fresh)
    throw new Error("everzone.d.ts is out of date: run `npm run types`");
  tsc("--project", "test");
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
