// Loaded before a client or a relay. It puts that program's clock off by the seconds that a file gives.
import { existsSync, readFileSync } from "node:fs";

const { SOAK_CLOCK: file } = process.env;
const trueNow = Date.now;
let off = 0;
function look() {
  off = existsSync(file) ? Number(readFileSync(file, "utf8")) * 1000 : 0;
}
look();
setInterval(look, 200).unref();
Date.now = () => trueNow() + off;
