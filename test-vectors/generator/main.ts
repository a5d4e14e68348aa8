// Run with: node scripts/run-tool.mjs test-vectors/generator/main.ts NAME…
import { writeFileSync } from "node:fs";
import { answers, backups, codes, phrases } from "./accounts.ts";
import { browserLogs, codes2, proofs2 } from "./browsers.ts";
import { deliveries } from "./deliveries.ts";
import { logs } from "./logs.ts";
import { logs2 } from "./logs-2.ts";
import { files, hashes, padding, parts, wraps } from "./sealed.ts";
import { devices, heads, proofs, releases, requests, slots } from "./signed.ts";

const makers = {
  ...{ hashes, padding, parts, wraps, files },
  ...{ devices, proofs, releases, requests, heads, slots, logs },
  ...{ codes, answers, phrases, backups, deliveries },
  "logs-2": logs2,
  "logs-2-browsers": browserLogs,
  "proofs-2": proofs2,
  "codes-2": codes2,
};
const wanted = process.argv.slice(2);

for (const [name, make] of Object.entries(makers)) {
  // Each is made even if it is not wanted, so that the others get the same nonces as ever.
  const text = `${JSON.stringify(await make(), null, 2)}\n`;
  if (wanted.includes(name)) writeFileSync(`test-vectors/${name}.json`, text);
}
