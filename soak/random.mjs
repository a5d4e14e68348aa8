import { hash } from "node:crypto";

/** Makes the function that gives whole numbers below its argument, the same ones for the same seed. */
export function seeded(seed) {
  let drawn = 0;
  return (below) => hash("sha256", `${seed} ${drawn++}`, "buffer").readUInt32BE() % below;
}
