// Live bridges, for a runner and for the doctor.

export { describeBridges } from "./sync/health.ts";
export { serveBridges } from "./sync/serve.ts";
export { SERVICE_NAMES } from "./tracker/service.ts";
