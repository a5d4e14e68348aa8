export * from "@openmates/crypto";
export * from "@openmates/protocol";
export * from "./services.ts";
export * from "./store/store.ts";
