export type * from "./memory/types.ts";
