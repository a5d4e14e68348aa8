export * from "@openmates/crypto";
export * from "@openmates/protocol";
export * from "./store/store.ts";
