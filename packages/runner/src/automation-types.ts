export type * from "./memory/types.ts";
export type * from "./schedules/types.ts";
export type * from "./skills/types.ts";
