export * from "./bytes.ts";
export * from "./chunks.ts";
export * from "./hash.ts";
export * from "./padding.ts";
export * from "./seal.ts";
export * from "./sign.ts";
